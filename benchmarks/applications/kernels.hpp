#pragma once

// The applications' kernels in kiln's language, written as a CUDA programmer would write them.

#include "benchmarks/binder.hpp"

namespace kiln::benchmarks {

Binders rodinia_kernels();
Binders parboil_kernels();
Binders polybench_kernels();
Binders hecbench_kernels();
Binders llm_kernels();
Binders database_kernels();

}  // namespace kiln::benchmarks
