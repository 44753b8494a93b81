#include <kiln/frontend/trace/control.hpp>
#include <kiln/frontend/trace/memory.hpp>

#include <fmt/format.h>

#include "frontend/trace/tracer.hpp"
#include "ir/limits.hpp"

namespace kiln::detail {
namespace {

using ir::Op;

// Writes `for (i = begin; i has not reached end; i += step)`. Where the sum could wrap past the end, a flag carries
// that news to the next trip's test, so that the counter stays a plain sum for the analyses.
class RangeLoop {
 public:
  explicit RangeLoop(const RangeBounds& bounds)
      : bounds_(bounds), tracer_(&Tracer::at(bounds.at)), type_(tracer_->type(tracer_->value(bounds.begin))) {}

  OpenRange open() {
    const Value step = bounds_.step ? bounds_.step : host_step();
    const Place counter = declare_variable(bounds_.begin, false, bounds_.at);
    const bool flagged = may_wrap();
    const Place ended = flagged ? declare_variable(apply(Op::eq, {step, number(0)}), false, bounds_.at) : Place{};

    const Loop loop = open_loop(bounds_.at, bounds_.unroll, flagged ? 2 : 1);
    const Value current = load(counter, bounds_.at);
    const auto by_direction = [&](const auto& upward, const auto& downward) {
      if (!bounds_.step || type_.is_unsigned()) return bounds_.host_step.negative ? downward() : upward();
      return apply(Op::select, {apply(Op::lt, {step, number(0)}), downward(), upward()});
    };
    const Value reached = by_direction([&] { return apply(Op::le, {bounds_.end, current}); },
                                       [&] { return apply(Op::le, {current, bounds_.end}); });
    jump_if(Op::break_, {reached, bounds_.at});
    if (flagged) {
      jump_if(Op::break_, {load(ended, bounds_.at), bounds_.at});
      const auto last_safe = [&](ir::Bits extreme) { return apply(Op::sub, {number(extreme), step}); };
      const Value wraps = by_direction([&] { return apply(Op::lt, {last_safe(largest()), current}); },
                                       [&] { return apply(Op::lt, {current, last_safe(largest() + 1)}); });
      store(ended, {wraps, bounds_.at});
    }
    store(counter, {apply(Op::add, {current, step}), bounds_.at});
    return {loop, current};
  }

 private:
  [[nodiscard]] Value apply(Op op, std::initializer_list<Value> operands) const {
    return detail::apply(op, operands, bounds_.at);
  }
  [[nodiscard]] Value number(ir::Bits bits) const { return constant(type_.scalar, bits, bounds_.at); }
  [[nodiscard]] ir::Bits largest() const { return type_.all_ones() >> (type_.is_signed() ? 1 : 0); }
  [[nodiscard]] u64 stride() const {
    return bounds_.host_step.negative ? -bounds_.host_step.bits : bounds_.host_step.bits;
  }

  [[nodiscard]] Value host_step() const {
    if (stride() == 0) tracer_->fail("the step of a range cannot be 0");
    if (stride() > type_.all_ones()) {
      tracer_->fail(
          fmt::format("the step {} is too large for a range of {}", bounds_.host_step.text(), to_string(type_)));
    }
    return number(bounds_.host_step.bits);
  }

  [[nodiscard]] bool may_wrap() const {
    if (bounds_.step) return true;
    const std::optional<ir::Bits> end = tracer_->function().constant(tracer_->value(bounds_.end));
    if (!end) return stride() != 1;
    const ir::Bits room = bounds_.host_step.negative ? *end - (largest() + 1) : largest() - *end;
    return stride() - 1 > (room & type_.all_ones());
  }

  RangeBounds bounds_;
  Tracer* tracer_;
  ir::Type type_;
};

}  // namespace

Value range_bound(ir::Scalar type, WideInteger number, SourceLine at) {
  if (!number.fits({type})) {
    refuse(at, fmt::format("{} does not fit in {}, the type of this range's counter. Give a bound as a Val of the type "
                           "that you need",
                           number.text(), ir::to_string({type})));
  }
  return constant(type, number.bits, at);
}

u32 unroll_factor(WideInteger factor, SourceLine at) {
  if (factor.negative || factor.bits == 0 || factor.bits > ir::kMaxUnrollFactor)
    refuse(at, fmt::format("an unroll factor must be from 1 to {}, not {}", ir::kMaxUnrollFactor, factor.text()));
  return static_cast<u32>(factor.bits);
}

OpenRange open_range(const RangeBounds& bounds) { return RangeLoop(bounds).open(); }

}  // namespace kiln::detail
