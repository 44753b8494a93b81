#pragma once

#include "codegen/emit/c_family/dialect.hpp"

namespace kiln::codegen::opencl {

extern const c_family::Dialect kDialect;

}  // namespace kiln::codegen::opencl
