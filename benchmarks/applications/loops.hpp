#pragma once

// The applications as C++ loops with OpenMP. They are compiled twice. In `plain`, with no OpenMP and no special flags,
// they are the reference that every result is checked against. In `tuned` they are a peer that kiln is timed beside.

#ifdef _OPENMP
#include <omp.h>
#endif

#include "benchmarks/applications/host_loop.hpp"

namespace kiln::benchmarks::KILN_LOOPS {

using Byte = std::uint8_t;

#ifdef _OPENMP
inline int thread_number() { return omp_get_thread_num(); }
inline int thread_count() { return omp_get_num_threads(); }
#else
inline int thread_number() { return 0; }
inline int thread_count() { return 1; }
#endif

HostLoops rodinia_loops();
HostLoops parboil_loops();
HostLoops polybench_loops();
HostLoops hecbench_loops();
HostLoops llm_loops();
HostLoops database_loops();

inline HostLoops all_loops() {
  HostLoops all;
  for (const auto family : {rodinia_loops, parboil_loops, polybench_loops, hecbench_loops, llm_loops, database_loops})
    all.merge(family());
  return all;
}

}  // namespace kiln::benchmarks::KILN_LOOPS
