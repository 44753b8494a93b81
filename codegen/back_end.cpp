#include "codegen/back_end.hpp"

#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {

Code compile(const ir::Function& function, const Target& target, const CompileOptions& options) {
  return support::isolated(function.nodes.size(), [&] { return target.back_end->compile(function, target, options); });
}

void explain(const Target& target, const Specialisation& specialisation, Transcript& transcript) {
  transcript.processor = target.arch;
  transcript.has_matrix_instructions = !target.features.matrix_shapes.empty();
  if (transcript.has_matrix_instructions) transcript.plane_dim = target.plane_dim;
  support::isolated(transcript.prepared().nodes.size(), [&] {
    transcript.workload.emplace(transcript.prepared(), transcript.launch, target.plane_dim);
    target.back_end->explain(target, {.specialisation = specialisation,
                                      .stage = Stage::source,
                                      .source_lines = true,
                                      .launch_finds_interior = true,
                                      .transcript = &transcript});
  });
}

std::string only_arch(const TargetOptions& options, std::string_view arch, std::string_view language) {
  if (!options.arch.empty() && options.arch != arch)
    throw Error(fmt::format("unknown architecture {:?}: {} is written for {}", options.arch, language, arch));
  return std::string(arch);
}

void check_only_plane_dim(const TargetOptions& options, const Target& target) {
  if (options.plane_dim != 0 && options.plane_dim != target.plane_dim)
    throw Error(fmt::format("a plane on {} has {} units, not {}", target.name, target.plane_dim, options.plane_dim));
}

}  // namespace kiln::codegen
