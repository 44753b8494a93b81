#pragma once

#include <cstdint>

#include "codegen/back_end.hpp"
#include "codegen/emit/resource_facts.hpp"
#include "codegen/targets/cpu/emit/prefetch.hpp"
#include "codegen/targets/cpu/plan/bundles.hpp"
#include "codegen/targets/cpu/plan/private_atomics.hpp"
#include "codegen/targets/cpu/plan/schedule.hpp"
#include "codegen/targets/cpu/plan/shapes.hpp"
#include "codegen/targets/cpu/plan/streaming.hpp"
#include "codegen/targets/cpu/plan/tiling.hpp"
#include "codegen/targets/cpu/plan/traversal.hpp"
#include "codegen/targets/cpu/processor.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::codegen {
class Transcript;
}

namespace kiln::codegen::cpu {

// How hard to optimise a function. Code that few cubes run is `compact`: it is kept small so that it compiles quickly.
enum class Effort : std::uint8_t { full, compact };

// The inputs that are common to all the functions that one kernel is compiled into.
struct Setting {
  const Processor* target;
  const CompileOptions* options;
  Tiling tiling;
  Traversal traversal;
  Tallies tallies;
};

// The analyses and decisions for one function, made before any LLVM IR is written. The emitter only follows them.
struct Plan {
  Plan(const ir::Function& lowered, const Setting& setting, Effort worth)
      : function(lowered),
        target(*setting.target),
        tiling(setting.tiling),
        traversal(setting.traversal),
        effort(worth),
        source_lines(setting.options->source_lines),
        transcript(worth == Effort::full ? setting.options->transcript : nullptr),
        exclusive(exclusive_arrays(function, setting.options->specialisation)),
        structure(function),
        uses(count_uses(function)),
        shapes(find_shapes(function, structure, tiling)),
        schedule(function, structure, shapes),
        prefetched(find_prefetched(function, structure, shapes, schedule, traversal)),
        bundles(function, shapes, exclusive, tiling, target.isa()),
        private_atomics(find_private_atomics(function, uses)),
        tallies(setting.tallies),
        streamed(worth == Effort::full
                     ? find_streamed(function, setting.options->specialisation, target.isa(), traversal)
                     : ir::ResourceTable<bool>(function.resources.size())) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  // Whether a node is an atomic that a whole group of planes makes as one.
  [[nodiscard]] bool is_counter_update(ir::Id id) const {
    const ir::Node& node = function[id];
    return is_atomic(node.op) && shapes[node.operands[0]].level == ir::Level::cube &&
           can_combine(function, node.op, node.type, uses[id] > 0);
  }

  const ir::Function& function;
  const Processor& target;
  Tiling tiling;
  Traversal traversal;
  Effort effort;
  bool source_lines;
  Transcript* transcript;  // Null unless the kernel is being explained. The compact copy is never explained.
  ir::ResourceTable<bool> exclusive;
  ir::Structure structure;
  ir::NodeTable<std::uint32_t> uses;
  ir::NodeTable<Shape> shapes;
  Schedule schedule;
  ir::NodeTable<bool> prefetched;
  Bundles bundles;
  ir::ResourceTable<std::optional<ir::Op>> private_atomics;
  const Tallies& tallies;
  ir::ResourceTable<bool> streamed;
};

}  // namespace kiln::codegen::cpu
