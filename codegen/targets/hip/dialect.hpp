#pragma once

#include "codegen/emit/c_family/dialect.hpp"

namespace kiln::codegen::hip {

extern const c_family::Dialect kDialect;

}  // namespace kiln::codegen::hip
