#include "codegen/targets/cpu/emit/plane_flow.hpp"

#include <utility>

#include "codegen/targets/cpu/emit/bindings.hpp"
#include "codegen/targets/cpu/emit/operations.hpp"
#include "codegen/targets/cpu/emit/prefetch.hpp"
#include "codegen/targets/cpu/plan/masking.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::BasicBlock;
using llvm::Value;

// Emits a phase's control flow with masks. A *scope* is an arm of a masked `if`, one iteration of a masked loop, or the
// phase itself. A jump under a mask cannot simply branch to its target, because other lanes still have work to do.
// Instead it adds the active lanes to a mask variable of the `if` or loop that it targets. No lane is then active, so
// it branches to the end of the innermost scope. The target later resumes with the lanes that it has collected.
class PlaneFlow {
 public:
  PlaneFlow(Group& group, const Phase& phase)
      : group_(&group),
        frame_(&group.frame()),
        b_(&group.builder()),
        plan_(&group.plan()),
        phase_(&phase),
        masking_(group.plan(), phase, group.size()),
        bindings_(group),
        scope_end_(group.frame().add_block("planes.next")) {}

  void run() {
    const std::span<const Id> nodes = phase_->nodes;
    // Units that leave early overwrite the arguments that the others have yet to read.
    if (phase_->has_escape) {
      for (const Id argument : plan_->structure.receivers(phase_->closer)) bindings_.fetch(argument);
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      const ir::Node& node = plan_->function[nodes[index]];
      fetch_operands(node);
      emit(nodes.subspan(index));
      bindings_.save(nodes[index]);
      for (const Id result : node.results) bindings_.save(result);
    }
    for (const Transfer& transfer : phase_->plane_transfers) bindings_.fetch(transfer.value);
    for (const Transfer& transfer : phase_->plane_transfers) {
      if (transfer.receiver == phase_->closer) {
        b_->CreateStore(condition(transfer.value), frame_->cube_slot(transfer.receiver));
      } else {
        bindings_.send(transfer, phase_->has_escape);
      }
    }
    frame_->set_location({});
    frame_->fall_into(scope_end_);
  }

 private:
  // The blocks that the jumps of an `if` or a loop branch to, and the mask variables that collect their lanes.
  struct Target {
    bool masked = false;
    BasicBlock* exit = nullptr;
    BasicBlock* head = nullptr;
    Parts exited;     // The lanes that have reached the exit. Empty unless the node narrows the mask.
    Parts continued;  // The lanes that will run the next iteration. Empty unless it is a masked loop.
  };

  void fetch_operands(const ir::Node& statement) {
    const auto fetch = [&](Id, const ir::Node& node) {
      for (const Id operand : node.operands) bindings_.fetch(operand);
    };
    fetch(Id::none, statement);
    for (const ir::RegionId region : statement.regions) walk(plan_->function, region, fetch);
  }

  // Emits the first of `nodes`. The others are passed only to decide whether they are worth skipping.
  void emit(std::span<const Id> nodes) {
    const Id id = nodes.front();
    const ir::Node& node = plan_->function[id];
    frame_->set_location(node.location);
    if (node.op == Op::if_) {
      emit_if(id, node);
    } else if (node.op == Op::loop) {
      emit_loop(id, node);
    } else if (is_jump(node.op)) {
      emit_jump(id, node);
    } else {
      emit_operation(*group_, id);
    }
    if (masking_.narrows(id) && masking_.is_worth_skipping(nodes.subspan(1))) skip_if_idle();
  }

  void emit_region(ir::RegionId region) {
    const std::span<const Id> nodes = plan_->function[region].nodes;
    for (std::size_t index = 0; index < nodes.size(); ++index) emit(nodes.subspan(index));
  }

  // Returns a condition as a scalar. All units agree on it, even if its shape is varying.
  [[nodiscard]] Value* condition(Id value) const {
    Value* held = group_->held(value, 0);
    return plan_->shapes[value].varying ? group_->lanes().unit(held, 0) : held;
  }

  void skip_if_idle() {
    if (group_->mask.live) return;
    BasicBlock* active = frame_->add_block("active");
    b_->CreateCondBr(group_->is_active(0, ir::Level::cube), active, scope_end_);
    frame_->start(active);
    group_->mask.live = true;
  }

  [[nodiscard]] Parts add_mask_variables() const {
    Parts variables;
    for (std::uint32_t part = 0; part < group_->size(); ++part) {
      variables.push_back(frame_->add_variable(group_->lanes().all(false)->getType()));
    }
    empty(variables);
    return variables;
  }

  void empty(const Parts& variables) const {
    for (Value* variable : variables) b_->CreateStore(group_->lanes().all(false), variable);
  }

  void note_active(const Parts& variables) const {
    for (std::size_t part = 0; part < variables.size(); ++part) {
      Value* mask = group_->mask.parts[part];
      b_->CreateStore(b_->CreateOr(b_->CreateLoad(mask->getType(), variables[part]), mask), variables[part]);
    }
  }

  [[nodiscard]] Mask noted(const Parts& variables) const {
    Mask mask{{}, false};
    for (Value* variable : variables)
      mask.parts.push_back(b_->CreateLoad(group_->lanes().all(false)->getType(), variable));
    return mask;
  }

  Target& open(Id id, const ir::Node& node, const char* exit_name) {
    Target& target = targets_[id] = {masking_.is_masked(id), frame_->add_block(exit_name)};
    if (masking_.narrows(id)) target.exited = add_mask_variables();
    if (target.masked || masking_.narrows(id)) bindings_.zero(node.results);
    return target;
  }

  void close(const Target& target, const ir::Node& node, const Mask& entry) {
    frame_->set_location(node.location);
    group_->mask = target.exited.empty() ? entry : noted(target.exited);
    bindings_.receive(node.results);
  }

  void emit_if(Id id, const ir::Node& node) {
    const Target& target = open(id, node, "if.end");
    const Mask entry = group_->mask;
    const std::array arms{frame_->add_block("then"), frame_->add_block("else"), target.exit};
    BasicBlock* const outer = scope_end_;
    if (target.masked) {
      b_->CreateBr(arms[0]);
    } else {
      b_->CreateCondBr(condition(node.operands[0]), arms[0], arms[1]);
    }
    for (std::size_t arm = 0; arm < 2; ++arm) {
      frame_->start(arms[arm]);
      frame_->set_location(node.location);
      group_->mask = entry;
      if (target.masked) {
        scope_end_ = arms[arm + 1];
        restrict_to(node.operands[0], arm == 0);
        if (masking_.is_worth_skipping(plan_->function[node.regions[arm]].nodes)) skip_if_idle();
      }
      emit_region(node.regions[arm]);
    }
    scope_end_ = outer;
    frame_->start(target.exit);
    close(target, node, entry);
  }

  void restrict_to(Id test, bool outcome) {
    for (std::uint32_t part = 0; part < group_->size(); ++part) {
      Value* passes = group_->wide(test, part);
      Value*& mask = group_->mask.parts[part];
      mask = b_->CreateAnd(mask, outcome ? passes : b_->CreateNot(passes));
    }
    group_->mask.live = false;
  }

  // The loop's only `continue` ends its body, so units that do not get there are done.
  [[nodiscard]] bool continues_last(Id loop) const {
    const std::span<const Id> continues = plan_->structure.continues(loop);
    return continues.size() == 1 && plan_->structure.parent(continues[0]) == loop;
  }

  void emit_loop(Id id, const ir::Node& node) {
    skip_if_idle();  // A loop that no unit is running might never end.
    prefetch_walks(*group_, id);
    Target& target = open(id, node, "loop.end");
    const Mask entry = group_->mask;
    const std::span<const Id> arguments = plan_->function.arguments(node);
    for (std::size_t slot = 0; slot < arguments.size(); ++slot)
      bindings_.send({arguments[slot], node.operands[slot]}, false);
    if (target.masked) target.continued = add_mask_variables();
    note_active(target.continued);
    target.head = frame_->add_block("loop");
    frame_->fall_into(target.head);
    bindings_.receive(arguments);

    BasicBlock* const outer = scope_end_;
    if (target.masked) {
      group_->mask = {noted(target.continued).parts, true};
      empty(target.continued);
      scope_end_ = continues_last(id) ? target.exit : frame_->add_block("loop.next");
    }
    emit_region(node.regions[0]);
    if (target.masked && !continues_last(id)) {
      frame_->start(scope_end_);
      group_->mask = noted(target.continued);
      repeat_if_active(target);
    }
    scope_end_ = outer;
    frame_->start(target.exit);
    close(target, node, entry);
  }

  void repeat_if_active(const Target& loop) const {
    b_->CreateCondBr(group_->is_active(0, ir::Level::cube), loop.head, loop.exit);
  }

  // Whether a jump must preserve the inactive lanes of the values that it sets. The first `yield` or `continue` need
  // not, since the others come later and overwrite their own lanes.
  [[nodiscard]] bool must_blend(Id jump, const Target& target) const {
    const Id owner = plan_->structure.target(jump);
    switch (plan_->function[jump].op) {
      case Op::yield: return target.masked && plan_->structure.exits(owner).front() != jump;
      case Op::continue_: return target.masked && plan_->structure.continues(owner).front() != jump;
      default: return target.masked;
    }
  }

  void emit_jump(Id id, const ir::Node& node) {
    const Id owner = plan_->structure.target(id);
    const auto found = targets_.find(owner);
    const bool escapes = found == targets_.end();
    const std::span<const Id> receivers = plan_->structure.receivers(id);
    for (std::size_t slot = 0; slot < receivers.size(); ++slot) {
      // A masked loop's results start as zeros, and a unit leaves it only once.
      if (node.op == Op::break_ && !escapes && found->second.masked &&
          plan_->function.constant(node.operands[slot]) == 0)
        continue;
      bindings_.send({receivers[slot], node.operands[slot]}, escapes || must_blend(id, found->second));
    }
    if (escapes) {
      b_->CreateBr(scope_end_);
      return;
    }
    const Target& target = found->second;
    const bool repeats = node.op == Op::continue_;
    note_active(repeats ? target.continued : target.exited);
    if (!target.masked) {
      b_->CreateBr(repeats ? target.head : target.exit);
    } else if (repeats && continues_last(owner)) {
      repeat_if_active(target);
    } else {
      b_->CreateBr(scope_end_);
    }
  }

  Group* group_;
  Frame* frame_;
  LlvmBuilder* b_;
  const Plan* plan_;
  const Phase* phase_;
  Masking masking_;
  Bindings bindings_;
  BasicBlock* scope_end_;
  std::unordered_map<Id, Target> targets_;
};

}  // namespace

void emit_phase_body(Group& group, const Phase& phase) { PlaneFlow(group, phase).run(); }

}  // namespace kiln::codegen::cpu
