#pragma once

#include <string>
#include <string_view>

namespace kiln::codegen::amdgpu {

// Makes a shared object of one ELF object, with LLD, in this process.
std::string link_shared_object(std::string_view object);

}  // namespace kiln::codegen::amdgpu
