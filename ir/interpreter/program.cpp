#include "ir/interpreter/program.hpp"

#include <kiln/support/error.hpp>

#include <algorithm>
#include <span>
#include <utility>

namespace kiln::ir::interpreter {
namespace {

// The elementwise operation by which an atomic or a plane operation combines two values.
std::optional<Op> combining_op(Op op) {
  if (info(op).form == Form::atomic && op != Op::atomic_swap) return arithmetic_of(op);
  switch (op) {
    case Op::plane_sum:
    case Op::plane_inclusive_sum:
    case Op::plane_exclusive_sum: return Op::add;
    case Op::plane_prod: return Op::mul;
    case Op::plane_min: return Op::min;
    case Op::plane_max: return Op::max;
    case Op::plane_all: return Op::bit_and;
    case Op::plane_any: return Op::bit_or;
    default: return std::nullopt;
  }
}

Code code_for(const Instruction& instruction) {
  const OpInfo& row = info(instruction.op);
  if (is_fence(row.op)) return Code::fence;
  if (row.effect == Effect::barrier || row.effect == Effect::plane) return Code::wait;
  if (is_elementwise(row.op)) {
    if (!instruction.type.is_line()) return Code::scalar;
    return instruction.input_type.is_line() ? Code::line : Code::choose;
  }
  switch (row.form) {
    case Form::constant: return Code::constant;
    case Form::read: return Code::read;
    case Form::length: return Code::length;
    case Form::position:
    case Form::plane_query: return Code::position;
    case Form::splat: return Code::splat;
    case Form::extract: return Code::extract;
    case Form::insert: return Code::insert;
    case Form::load:
    case Form::load_lane: return Code::load;
    case Form::store:
    case Form::store_lane: return Code::store;
    case Form::clear: return Code::clear;
    case Form::atomic:
    case Form::compare_swap: return Code::atomic;
    default: support::internal_error("the interpreter has no instruction for an operation");
  }
}

class Flattener {
 public:
  explicit Flattener(const Function& function)
      : function_(&function),
        program_{.header = static_cast<const Header&>(function),
                 .accessed = ResourceTable<bool>(function.resources.size())},
        slots_(function.nodes.size()) {}

  Program run() {
    add_region(RegionId::body, nullptr, nullptr);
    return std::move(program_);
  }

 private:
  // An `if` or a loop whose end is still to come.
  struct Open {
    const Node* node;
    std::size_t start;
    std::vector<std::size_t> exits;
  };

  [[nodiscard]] Type type(Id value) const { return (*function_)[value].type; }
  [[nodiscard]] std::size_t here() const { return program_.instructions.size(); }

  std::size_t add(const Instruction& instruction) {
    program_.instructions.push_back(instruction);
    program_.locations.push_back(location_);
    return here() - 1;
  }

  Slot allocate(Id value, Slot copies = 1) {
    slots_[value] = std::exchange(program_.frame_size, program_.frame_size + (copies * type(value).lanes));
    return slots_[value];
  }

  void add_copy(Type type, Slot from, Slot to) {
    if (from != to) add({.code = Code::copy, .type = type, .result = to, .inputs = {from}});
  }

  void pass(std::span<const Id> values, std::span<const Id> receivers) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      add_copy(type(values[index]), slots_[values[index]], slots_[receivers[index]]);
    }
  }

  // Arguments may trade places, so one that is passed on waits in the spare slots behind its receiver.
  void pass_to_next_turn(std::span<const Id> values, std::span<const Id> arguments) {
    std::vector<Slot> sources;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Id value = values[index];
      const bool at_risk = (*function_)[value].op == Op::argument && value != arguments[index];
      sources.push_back(at_risk ? slots_[arguments[index]] + type(value).lanes : slots_[value]);
      add_copy(type(value), slots_[value], sources.back());
    }
    for (std::size_t index = 0; index < values.size(); ++index) {
      add_copy(type(values[index]), sources[index], slots_[arguments[index]]);
    }
  }

  void add_region(RegionId region, Open* branch, Open* loop) {
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      location_ = node.location;
      if (has_regions(node.op)) {
        add_control(node, loop);
      } else if (is_jump(node.op)) {
        add_jump(node, node.op == Op::yield ? branch : loop);
      } else {
        add_operation(id, node);
      }
    }
  }

  void add_control(const Node& node, Open* loop) {
    for (const Id result : node.results) allocate(result);
    Open open{.node = &node};
    if (node.op == Op::loop) {
      for (const Id argument : function_->arguments(node)) allocate(argument, 2);
      pass(node.operands, function_->arguments(node));
      open.start = here();
      add_region(node.regions[0], nullptr, &open);
    } else {
      const std::size_t test = add({.code = Code::jump_unless, .inputs = {slots_[node.operands[0]]}});
      add_region(node.regions[0], &open, loop);
      program_.instructions[test].immediate = here();
      add_region(node.regions[1], &open, loop);
    }
    for (const std::size_t exit : open.exits) program_.instructions[exit].immediate = here();
  }

  void add_jump(const Node& jump, Open* target) {
    if (jump.op == Op::return_) {
      add({.code = Code::finish});
    } else if (target == nullptr) {
      support::internal_error("a jump has no target");
    } else if (jump.op == Op::continue_) {
      pass_to_next_turn(jump.operands, function_->arguments(*target->node));
      add({.code = Code::jump, .immediate = target->start});
    } else {
      pass(jump.operands, target->node->results);
      target->exits.push_back(add({.code = Code::jump}));
    }
  }

  // The index that the kernel's author wrote. A slice adds an offset to it, and guards the access with
  // `index < length`, or with `index < length & 0 <= index` if it is signed. A view of rank 1 has `true & index <
  // size`.
  [[nodiscard]] Id written_index(const Node& access) const {
    if (access.guard() == Id::none) return access.operands[0];
    const Function& function = *function_;
    const Node* test = &function[access.guard()];
    if (test->op == Op::bit_and && function.constant(test->operands[0])) {
      test = &function[test->operands[1]];
    } else if (test->op == Op::bit_and && function[test->operands[1]].op == Op::le) {
      test = &function[test->operands[0]];
    }
    return test->op == Op::lt ? test->operands[0] : Id::none;
  }

  [[nodiscard]] Slot own_position(const Node& access) const {
    const Id index = written_index(access);
    if (index == Id::none || (*function_)[access.resource()].space != Space::buffer) return kNoSlot;
    const Node* origin = &(*function_)[index];
    while (origin->op == Op::cast) origin = &(*function_)[origin->operands[0]];
    return origin->op == Op::absolute_pos ? slots_[index] : kNoSlot;
  }

  void add_operation(Id id, const Node& node) {
    Instruction instruction{.op = node.op, .type = node.type, .immediate = node.immediate};
    if (!node.type.is_none()) instruction.result = allocate(id);
    if (!node.operands.empty()) instruction.input_type = type(node.operands[0]);
    // The first operand stands in for missing ones, whose lanes are read though not used.
    for (std::size_t index = 0; arity(node.op) > 0 && index < instruction.inputs.size(); ++index) {
      instruction.inputs.at(index) = slots_[node.operands[index < arity(node.op) ? index : 0]];
    }
    if (node.guard() != Id::none) instruction.guard = slots_[node.guard()];
    if (is_access(node.op) || node.op == Op::clear) {
      instruction.type = (*function_)[node.resource()].type;
      program_.accessed[node.resource()] = true;
    }
    if (is_access(node.op)) instruction.own_position = own_position(node);
    if (is_lane_access(node.op)) {
      instruction.type = instruction.type.element();
      instruction.lane = std::exchange(instruction.inputs[1], instruction.inputs[2]);
    }
    if (is_elementwise(node.op)) {
      instruction.function = lane_function(node.op, node.type.scalar, type(node.operands.back()).scalar);
    } else if (const std::optional<Op> combine = combining_op(node.op)) {
      instruction.function = lane_function(*combine, node.type.scalar, node.type.scalar);
    }
    instruction.code = code_for(instruction);
    program_.syncs_cube = program_.syncs_cube || node.op == Op::sync_cube;
    add(instruction);
  }

  const Function* function_;
  Program program_;
  NodeTable<Slot> slots_;
  Location location_;
};

}  // namespace

Program flatten(const Function& function) { return Flattener(function).run(); }

}  // namespace kiln::ir::interpreter
