#include <kiln/frontend/trace/control.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/trace/tracer.hpp"
#include "ir/analysis/difference.hpp"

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

// Compares the two traces of a loop, and drops the second.
void end_repeat(Tracer& tracer, const Tracer::Repeat& repeat, Loop second) {
  ir::Function& function = tracer.function();
  const ir::Node& first = function[tracer.node(repeat.first)];
  if (const std::optional<ir::Location> place =
          first_difference(function, first.regions[0], function[tracer.node(second)].regions[0],
                           ir::ResourceId{repeat.first.first_array})) {
    tracer.fail_at_end(
        *place, fmt::format("this records something else when the loop at {} is traced a second time, so the "
                            "loop's body changes host state. That happens once, while tracing, and not on each trip. "
                            "Keep the state in a Var, or use a C++ loop",
                            describe(function, first.location)));
  }
  // The second loop goes. Constants stay, since later operations may share them.
  ir::Ids& nodes = function[tracer.out().region()].nodes;
  ir::Ids constants;
  for (; nodes.back() != tracer.node(repeat.first); nodes.pop_back()) {
    if (function.constant(nodes.back())) constants.push_back(nodes.back());
  }
  nodes.insert(nodes.end(), constants.begin(), constants.end());
  tracer.discount(tracer.counted_nodes() - repeat.counted_nodes);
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

u64 count_calls() noexcept { return Tracer::current() != nullptr ? Tracer::current()->calls() : 0; }

void refuse_empty_arm(SourceLine at) {
  refuse(
      at,
      "this arm records nothing. A C++ return leaves only the lambda: use return_if, break_if or continue_if. If the "
      "arm is meant to be empty, pass do_nothing, or put the `if constexpr` that empties it around the whole branch");
}

Value join_arms(Handle branch, Value if_true, Value if_false) {
  Tracer& tracer = Tracer::at(kSameLine);
  const Id owner = tracer.node(branch);
  const ir::Type first = tracer.type(tracer.node(if_true));
  const ir::Type second = tracer.type(tracer.node(if_false));
  if (first.scalar != second.scalar)
    tracer.fail(fmt::format("one arm gives {}, and the other {}", to_string(first), to_string(second)));
  const ir::Type type = first.is_line() ? first : second;
  const std::array values{if_true, if_false};
  for (std::size_t arm = 0; arm < values.size(); ++arm) {
    ir::Ids yielded = reopen(tracer, owner, arm);
    yielded.push_back(tracer.with_lanes(tracer.value(values[arm]), type.lanes));
    close(tracer, owner, Op::yield, std::move(yielded));
  }
  return tracer.publish(tracer.out().add_result(owner, type));
}

OpenShortCircuit open_short_circuit(Use left, bool decisive) {
  const Value decided = constant(ir::Scalar::boolean, decisive ? 1 : 0, left.at);
  const Handle branch = open_if(left);
  if (decisive) {
    close_arm(branch);
    open_else(branch, left.at);
  }
  return {branch, decisive, decided};
}

Value close_short_circuit(const OpenShortCircuit& open, Value right) {
  close_arm(open.branch);
  return open.decisive ? join_arms(open.branch, open.decided, right) : join_arms(open.branch, right, open.decided);
}

Cases::Cases(Use selector) : selector_(selector.value), is_taken_(constant(ir::Scalar::boolean, 0, selector.at)) {}

Handle Cases::open_case(std::initializer_list<WideInteger> labels, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  if (has_default_) tracer.fail("default_ must be the last of a switch_'s cases");
  const ir::Type type = tracer.type(tracer.value(selector_));
  Value matches = constant(ir::Scalar::boolean, 0, at);
  for (const WideInteger label : labels) {
    const Value is_equal = apply(Op::eq, {selector_, literal(type.scalar, label, Fit::exact, at)}, at);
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

Loop open_loop(SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.enter_loop(tracer.out().add_loop({}));
}

// The loops within a repeat are not repeated again, or the time would double with each level of nesting.
bool close_loop(Loop loop) {
  Tracer& tracer = Tracer::at(kSameLine);
  close(tracer, tracer.node(loop), Op::continue_);
  if (!tracer.options().repeats_loops) return false;
  if (tracer.repeat) {
    if (tracer.repeat->depth == tracer.owners().size()) end_repeat(tracer, *std::exchange(tracer.repeat, {}), loop);
    return false;
  }
  // A `KernelBuilder` may declare parameters in a loop's body, and a repeat would declare further ones.
  if (std::ranges::any_of(std::span(tracer.function().resources).subspan(loop.first_array),
                          &ir::Resource::is_parameter))
    return false;
  tracer.repeat = {loop, tracer.owners().size(), tracer.counted_nodes()};
  return true;
}

void jump_if(Op jump, Use condition) {
  Tracer& tracer = Tracer::at(condition.at);
  const auto repeats = [&](Id owner) { return is_loop(tracer.function()[owner].op); };
  if (jump != Op::return_ && std::ranges::none_of(tracer.owners(), repeats)) {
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
