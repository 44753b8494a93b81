#pragma once

#include "codegen/emit/c_family/dialect.hpp"

namespace kiln::codegen::cuda {

extern const c_family::Dialect kDialect;

}  // namespace kiln::codegen::cuda
