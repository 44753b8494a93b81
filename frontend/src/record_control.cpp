#include <kiln/frontend/record_control.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tracer.hpp"

namespace kiln::detail {
namespace {

using ir::Id;
using ir::Op;

// Takes back the `yield` that closed an arm, and gives its operands.
ir::Ids reopen(Tracer& tracer, Id branch, std::size_t arm) {
  tracer.enter(branch, arm);
  ir::Ids& nodes = tracer.function()[tracer.out().region()].nodes;
  ir::Ids yielded = std::move(tracer.function()[nodes.back()].operands);
  nodes.pop_back();
  tracer.discount();
  return yielded;
}

void close(Tracer& tracer, Id owner, Op jump, ir::Ids operands = {}) {
  tracer.out().set_location(tracer.function()[owner].location);
  tracer.out().emit(jump, std::move(operands));
  tracer.leave(owner);
}

}  // namespace

Handle open_if(Use condition) {
  Tracer& tracer = Tracer::at(condition.at);
  const Id branch = tracer.out().add_if(tracer.value(condition.value));
  const Handle handle = tracer.publish(branch);
  tracer.enter(branch, 1);
  close(tracer, branch, Op::yield);
  tracer.enter(branch, 0);
  return handle;
}

void open_else(Handle branch, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const Id owner = tracer.node(branch);
  const ir::Ids& nodes = tracer.function()[tracer.out().region()].nodes;
  if (nodes.empty() || nodes.back() != owner) tracer.fail("else_ must follow its if_ at once");
  reopen(tracer, owner, 1);
}

void close_arm(Handle branch) {
  Tracer& tracer = Tracer::at(kSameLine);
  close(tracer, tracer.node(branch), Op::yield);
}

Value join_arms(Handle branch, Value if_true, Value if_false) {
  Tracer& tracer = Tracer::at(kSameLine);
  const Id owner = tracer.node(branch);
  const ir::Type first = tracer.type(tracer.node(if_true));
  const ir::Type type = first.is_line() ? first : tracer.type(tracer.node(if_false));
  const std::array values{if_true, if_false};
  for (std::size_t arm = 0; arm < values.size(); ++arm) {
    ir::Ids yielded = reopen(tracer, owner, arm);
    yielded.push_back(tracer.with_lanes(tracer.value(values[arm]), type.lanes));
    close(tracer, owner, Op::yield, std::move(yielded));
  }
  return tracer.publish(tracer.out().add_result(owner, type));
}

Handle open_short_circuit(Use left, bool decisive) {
  const Handle branch = open_if(left);
  if (decisive) {
    close_arm(branch);
    open_else(branch, left.at);
  }
  return branch;
}

Value close_short_circuit(Handle branch, Value right, bool decisive) {
  const Value decided = constant(ir::Scalar::boolean, decisive ? 1 : 0, kSameLine);
  close_arm(branch);
  return decisive ? join_arms(branch, decided, right) : join_arms(branch, right, decided);
}

Cases::Cases(Use selector) : selector_(selector.value), is_taken_(constant(ir::Scalar::boolean, 0, selector.at)) {}

Handle Cases::open_case(std::initializer_list<WideInteger> labels, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  if (has_default_) tracer.fail("default_ must be the last of a switch_'s cases");
  const ir::Type type = tracer.type(tracer.value(selector_));
  Value matches = constant(ir::Scalar::boolean, 0, at);
  for (const WideInteger label : labels) {
    const Value is_equal = apply(Op::eq, {selector_, integer_literal(type.scalar, label, at)}, at);
    if (!labels_.insert(label.bits & type.all_ones()).second)
      tracer.fail(fmt::format("the switch_ already has a case {}", label.text()));
    matches = apply(Op::bit_or, {matches, is_equal}, at);
  }
  is_taken_ = apply(Op::bit_or, {is_taken_, matches}, at);
  return open_if({matches, at});
}

Handle Cases::open_default(SourceLine at) {
  if (std::exchange(has_default_, true)) refuse(at, "the switch_ already has a default_");
  return open_if({apply(Op::bit_not, {is_taken_}, at), at});
}

Handle open_loop(SourceLine at, u32 unroll) {
  Tracer& tracer = Tracer::at(at);
  const Id loop = tracer.out().add_loop({}, unroll);
  const Handle handle = tracer.publish(loop);
  tracer.enter(loop, 0);
  return handle;
}

void close_loop(Handle loop) {
  Tracer& tracer = Tracer::at(kSameLine);
  close(tracer, tracer.node(loop), Op::continue_);
}

void jump_if(Op jump, Use condition) {
  Tracer& tracer = Tracer::at(condition.at);
  const auto is_loop = [&](Id owner) { return tracer.function()[owner].op == Op::loop; };
  if (jump != Op::return_ && std::ranges::none_of(tracer.owners(), is_loop)) {
    tracer.fail(
        fmt::format("{}_if is not inside while_ or a loop over range(). A plain C++ loop is unrolled while "
                    "tracing, and cannot be left by a traced condition",
                    info(jump).name));
  }
  close(tracer, tracer.node(open_if(condition)), jump);
}

void abandon_range(Handle loop) noexcept {
  Tracer* tracer = Tracer::current();
  if (tracer == nullptr || std::ranges::count(tracer->owners(), static_cast<Id>(loop.id)) == 0) return;
  tracer->poison(tracer->function()[static_cast<Id>(loop.id)].location,
                 "a C++ break, return or exception left this loop over range(), whose body is traced only once. Use "
                 "break_if or return_if");
}

}  // namespace kiln::detail
