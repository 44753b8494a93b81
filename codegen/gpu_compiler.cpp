#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/support/isolated.hpp>

#include "codegen/back_end.hpp"

namespace kiln::codegen {

GpuCode compile_gpu_image(const ir::Function& function, const Target& target, const GpuOptions& options,
                          const Specialisation& specialisation) {
  return support::isolated(function.nodes.size(), [&] {
    Code code =
        compile(function, target,
                {.specialisation = specialisation, .stage = options.stage, .source_lines = options.source_lines});
    GpuCode result{.source = std::move(code.source), .shared_bytes = code.shared_bytes};
    if (code.repr.bytes)
      result.image = GpuImage{std::move(code.repr.entry), std::move(*code.repr.bytes), {function, specialisation}};
    return result;
  });
}

}  // namespace kiln::codegen
