#include "runtime/client/settings.hpp"

#include "runtime/cache/dump.hpp"
#include "support/environment.hpp"

namespace kiln::runtime {

ClientOptions with_environment(ClientOptions options) {
  if (options.arch.empty()) options.arch = support::environment("KILN_CPU_ARCH");
  if (options.gpu_compiler.empty()) options.gpu_compiler = support::environment("KILN_GPU_COMPILER");
  options.check_reads |= support::is_set("KILN_CHECK_READS");
  // Each of these settles the width of a plane, so a program that sets one is not overruled by the other's variable.
  if (options.plane_dim == 0 && options.modelled_gpu.empty()) {
    options.plane_dim = support::number_from_environment("KILN_PLANE_DIM").value_or(0);
    options.modelled_gpu = support::environment("KILN_MODELLED_GPU");
  }
  if (options.threads == 0) options.threads = support::number_from_environment("KILN_CPU_THREADS").value_or(0);
  return options;
}

codegen::CompileOptions compile_options(const Specialisation& specialisation) {
  return {.specialisation = specialisation,
          .wants_source = Dump::is_on(),
          .source_lines = wants_debug_info(),
          .launch_finds_interior = true};
}

bool wants_debug_info() { return support::is_set("KILN_DEBUG_INFO"); }

}  // namespace kiln::runtime
