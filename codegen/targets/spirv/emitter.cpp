#include "codegen/targets/spirv/emitter.hpp"

#include <kiln/ir/text.hpp>

#include <unordered_map>
#include <utility>

#include "codegen/targets/spirv/arithmetic.hpp"
#include "codegen/targets/spirv/matrices.hpp"
#include "codegen/targets/spirv/planes.hpp"
#include "codegen/targets/spirv/resources.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::codegen::spirv {
namespace {

using ir::Id;
using ir::Op;

class Emitter {
 public:
  Emitter(const ir::Function& function, const Target& target, const CompileOptions& options,
          const SpirvModule& interface)
      : function_(&function),
        structure_(function),
        shader_(function, target, options),
        resources_(shader_, options.specialisation, interface),
        uses_planes_(interface.uses_planes),
        files_(function.files.size()) {}

  Words run() {
    const CubeDim cube = function_->cube_dim;
    shader_.add_mode(spv::ExecutionModeLocalSize, {cube.x, cube.y, cube.z});
    if (uses_planes_) {
      shader_.set_location(first_use_of_planes());
      shader_.need(shader_.features().subgroups, "subgroup operations", spv::CapabilityGroupNonUniform);
    }
    if (uses_planes_ && shader_.features().reconverges) {
      shader_.require("SPV_KHR_subgroup_uniform_control_flow");
      shader_.add_mode(spv::ExecutionModeSubgroupUniformControlFlowKHR);
    }
    if (shader_.target().workarounds.misfolds_constant_calls) define_hidden_zero();
    emit_region(ir::RegionId::body);
    return shader_.finish(safe_name(function_->name));
  }

 private:
  // A block, and for each of its phis the pairs of value and predecessor so far.
  struct Merge {
    Word label = 0;
    std::vector<Words> incoming;
  };

  struct Target {
    Merge exit;
    Merge next_trip;
  };

  [[nodiscard]] ir::Location first_use_of_planes() const {
    for (const ir::Node& node : function_->nodes) {
      if (info(node.op).effect == ir::Effect::plane || node.op == Op::sync_plane) return node.location;
    }
    return {};
  }

  // A grid has at least one cube.
  void define_hidden_zero() {
    const Word cubes = built_in(spv::BuiltInNumWorkgroups, ir::Axis::x);
    const Word is_empty = emit_elementwise(shader_, Op::eq, ir::kU32, ir::kBool, {cubes, shader_.word(0)});
    shader_.set_hidden_zero(emit_elementwise(shader_, Op::cast, ir::kBool, ir::kU32, {is_empty}));
  }

  void emit_region(ir::RegionId region) {
    for (const Id id : (*function_)[region].nodes) {
      const ir::Node& node = (*function_)[id];
      mark(node.location);
      if (node.op == Op::if_) {
        emit_if(id, node);
      } else if (node.op == Op::loop) {
        emit_loop(id, node);
      } else if (node.op == Op::return_) {
        shader_.emit_statement(spv::OpReturn);
      } else if (is_jump(node.op)) {
        Target& target = targets_.at(structure_.target(id));
        jump(node.op == Op::continue_ ? target.next_trip : target.exit, ids_of(node.operands));
      } else {
        shader_.lanes(id) = value_of(node);
      }
    }
  }

  void mark(ir::Location location) {
    shader_.set_location(location);
    if (!shader_.options().source_lines || location.line == 0) return;
    const std::array place{shader_.block(), location.file, location.line};
    if (std::exchange(marked_, place) == place) return;
    Word& file = files_[location.file];
    if (file == 0) file = shader_.string(ir::safe_path(function_->files[location.file], ir::Charset::utf8));
    shader_.emit_statement(spv::OpLine, {file, location.line, 0});
  }

  [[nodiscard]] Words ids_of(std::span<const Id> values) const {
    Words ids;
    for (const Id value : values) ids.push_back(shader_[value]);
    return ids;
  }

  Merge add_merge(std::size_t values) { return {shader_.new_id(), std::vector<Words>(values)}; }

  void note_arrival(Merge& merge, const Words& values) {
    for (std::size_t slot = 0; slot < values.size(); ++slot) {
      merge.incoming[slot].insert(merge.incoming[slot].end(), {values[slot], shader_.block()});
    }
  }

  void jump(Merge& merge, const Words& values) {
    note_arrival(merge, values);
    shader_.emit_statement(spv::OpBranch, {merge.label});
  }

  void define_phi(Word id, ir::Type type, const Words& incoming) {
    shader_.define(id, incoming.empty() ? spv::OpUndef : spv::OpPhi, shader_.type_of(type), incoming);
  }

  void close(const Merge& exit, const ir::Node& owner) {
    shader_.start(exit.label);
    for (std::size_t slot = 0; slot < owner.results.size(); ++slot) {
      const Id result = owner.results[slot];
      shader_.lanes(result) = {shader_.new_id()};
      define_phi(shader_[result], (*function_)[result].type, exit.incoming[slot]);
    }
  }

  void branch(Word condition, Word if_true, Word if_false, const Merge& merge) {
    shader_.emit_statement(spv::OpSelectionMerge, {merge.label, spv::SelectionControlMaskNone});
    shader_.emit_statement(spv::OpBranchConditional, {condition, if_true, if_false});
  }

  void emit_if(Id id, const ir::Node& node) {
    Merge& exit = targets_[id].exit = add_merge(node.results.size());
    const ir::Node& otherwise = function_->terminator(node.regions[1]);
    const bool has_else = (*function_)[node.regions[1]].nodes.size() > 1 || otherwise.op != Op::yield;
    const std::array arms{shader_.new_id(), has_else ? shader_.new_id() : exit.label};
    if (!has_else) note_arrival(exit, ids_of(otherwise.operands));
    branch(shader_[node.operands[0]], arms[0], arms[1], exit);
    for (std::size_t arm = 0; arm < (has_else ? 2 : 1); ++arm) {
      shader_.start(arms[arm]);
      emit_region(node.regions[arm]);
    }
    close(exit, node);
  }

  static Words loop_merge(const Target& target, std::uint64_t unroll) {
    if (unroll > 1 && unroll != ir::kUnrollFully)
      return {target.exit.label, target.next_trip.label, spv::LoopControlPartialCountMask, static_cast<Word>(unroll)};
    const Word control = unroll == 0   ? spv::LoopControlMaskNone
                         : unroll == 1 ? spv::LoopControlDontUnrollMask
                                       : spv::LoopControlUnrollMask;
    return {target.exit.label, target.next_trip.label, control};
  }

  void emit_loop(Id id, const ir::Node& node) {
    const ir::Ids& arguments = function_->arguments(node);
    const Target& target = targets_[id] = {add_merge(node.results.size()), add_merge(arguments.size())};
    const Word before = shader_.block();
    const Word header = shader_.new_id();
    const Word body = shader_.new_id();
    shader_.emit_statement(spv::OpBranch, {header});
    shader_.start(header);
    Words next;
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
      next.push_back(shader_.new_id());
      shader_.lanes(arguments[slot]) = {
          shader_.emit(spv::OpPhi, shader_.type_of((*function_)[arguments[slot]].type),
                       {shader_[node.operands[slot]], before, next[slot], target.next_trip.label})};
    }
    shader_.emit_statement(spv::OpLoopMerge, loop_merge(target, node.immediate));
    shader_.emit_statement(spv::OpBranch, {body});
    shader_.start(body);
    emit_region(node.regions[0]);
    shader_.start(target.next_trip.label);
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
      define_phi(next[slot], (*function_)[arguments[slot]].type, target.next_trip.incoming[slot]);
    }
    shader_.emit_statement(spv::OpBranch, {header});
    close(target.exit, node);
  }

  Words guarded_access(const ir::Node& node) {
    if (node.guard() == Id::none) return resources_.access(node);
    Words lanes(node.op == Op::store ? 0 : node.type.lanes);
    for (Word& lane : lanes) lane = shader_.number(node.type, 0);
    Merge merge = add_merge(lanes.size());
    const Word allowed = shader_.new_id();
    note_arrival(merge, lanes);
    branch(shader_[node.guard()], allowed, merge.label, merge);
    shader_.start(allowed);
    mark(node.location);
    jump(merge, resources_.access(node));
    shader_.start(merge.label);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      define_phi(lanes[lane] = shader_.new_id(), node.type, merge.incoming[lane]);
    return lanes;
  }

  Word built_in(spv::BuiltIn which, ir::Axis axis = ir::Axis::linear) {
    const Word word = shader_.type_of(ir::kU32);
    const Word type = axis == ir::Axis::linear ? word : shader_.type(spv::OpTypeVector, {word, 3});
    Word& variable = built_ins_[which];
    if (variable == 0) {
      variable = shader_.variable(spv::StorageClassInput, type);
      shader_.decorate(variable, spv::DecorationBuiltIn, {which});
    }
    const Word value = shader_.emit(spv::OpLoad, type, {variable});
    return type == word ? value : shader_.emit(spv::OpCompositeExtract, word, {value, static_cast<Word>(axis)});
  }

  // Vulkan does not say which invocations make up a subgroup, so a unit is named by where its subgroup has it.
  Word unit_pos(ir::Axis axis) {
    if (!uses_planes_) return built_in(spv::BuiltInLocalInvocationId, axis == ir::Axis::linear ? ir::Axis::x : axis);
    const Word word = shader_.type_of(ir::kU32);
    const Word first =
        shader_.emit(spv::OpIMul, word, {built_in(spv::BuiltInSubgroupId), shader_.word(shader_.target().plane_dim)});
    return shader_.emit(spv::OpIAdd, word, {first, built_in(spv::BuiltInSubgroupLocalInvocationId)});
  }

  Words value_of(const ir::Node& node) {
    const auto lane = [&] { return function_->constant(node.operands[1]).value(); };
    if (is_access(node.op)) return guarded_access(node);
    if (info(node.op).effect == ir::Effect::plane) return {emit_plane_operation(shader_, node)};
    if (is_matrix_operation(node.op)) return emit_matrix_operation(shader_, resources_, node);
    switch (node.op) {
      case Op::constant: return Words(node.type.lanes, shader_.number(node.type, node.immediate));
      case Op::read:
      case Op::length: return {resources_.query(node)};
      case Op::unit_pos: return {unit_pos(node.axis())};
      case Op::cube_pos: return {built_in(spv::BuiltInWorkgroupId, node.axis())};
      case Op::cube_count: return {built_in(spv::BuiltInNumWorkgroups, node.axis())};
      case Op::splat: return Words(node.type.lanes, shader_[node.operands[0]]);
      case Op::extract: return {shader_.lanes(node.operands[0])[lane()]};
      case Op::insert: {
        Words lanes = shader_.lanes(node.operands[0]);
        lanes[lane()] = shader_[node.operands[2]];
        return lanes;
      }
      case Op::clear: resources_.clear(node); return {};
      case Op::sync_cube: resources_.barrier(spv::ScopeWorkgroup); return {};
      case Op::sync_plane: resources_.barrier(spv::ScopeSubgroup); return {};
      case Op::fence_cube: resources_.fence(spv::ScopeWorkgroup); return {};
      case Op::fence_device: resources_.fence(spv::ScopeQueueFamily); return {};
      default:
        return {emit_elementwise(shader_, node.op, (*function_)[node.operands.back()].type, node.type,
                                 ids_of(node.operands))};
    }
  }

  const ir::Function* function_;
  ir::Structure structure_;
  Shader shader_;
  Resources resources_;
  bool uses_planes_;
  Words files_;
  std::array<Word, 3> marked_{};
  std::unordered_map<Id, Target> targets_;
  std::unordered_map<spv::BuiltIn, Word> built_ins_;
};

}  // namespace

void emit_module(const ir::Function& function, const Target& target, const CompileOptions& options,
                 SpirvModule& module) {
  module.words = Emitter(function, target, options, module).run();
}

}  // namespace kiln::codegen::spirv
