#include <kiln/frontend/record_control.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tracer.hpp"

namespace kiln::detail {
namespace {

using ir::Id;
using ir::Op;

// Takes back the `yield` that closed an arm.
void reopen(Tracer& tracer, Id branch, std::size_t arm) {
  tracer.enter(branch, arm);
  tracer.function()[tracer.out().region()].nodes.pop_back();
  tracer.discount();
}

void close(Tracer& tracer, Id owner, Op jump, std::vector<Id> operands = {}) {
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
  const std::vector<Id>& nodes = tracer.function()[tracer.out().region()].nodes;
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
    reopen(tracer, owner, arm);
    close(tracer, owner, Op::yield, {tracer.with_lanes(tracer.value(values[arm]), type.lanes)});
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

Handle open_loop(SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const Id loop = tracer.out().add_loop({});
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
