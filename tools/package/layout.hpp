#pragma once

#include "tools/package/plan.hpp"

// What the `kernels` Python package expects in build/VARIANT.
namespace kiln::tools {

// Such as "tvm-ffi01-cu130-x86_64-linux".
std::string variant_name(const Package& package, const Environment& environment);

// All but the library: the package's Python, `_ops.py` and `metadata.json`.
Files variant_files(const Package& package, Backend backend, const Plan& plan);

}  // namespace kiln::tools
