#pragma once

#include <kiln/runtime/devices.hpp>

#include <string>
#include <string_view>

// The interpreters can take the properties of a named GPU, so that a program chooses the kernels that it would there.
namespace kiln::runtime::interp {

// Throws an `Error` that lists the choices if there is no such architecture.
codegen::Target modelled_target(const std::string& arch);

u32 modelled_compute_units(std::string_view arch);

}  // namespace kiln::runtime::interp
