#include <kiln/frontend/trace/control.hpp>

#include <fmt/format.h>

#include "frontend/trace/tracer.hpp"
#include "ir/limits.hpp"

namespace kiln::detail {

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

OpenRange open_range(const RangeBounds& bounds) {
  Tracer& tracer = Tracer::at(bounds.at);
  const ir::Id begin = tracer.value(bounds.begin);
  const ir::Type type = tracer.type(begin);
  ir::ForOptions options{.unroll = bounds.unroll};
  ir::Id step = ir::Id::none;
  if (bounds.step) {
    step = tracer.value(bounds.step);
    if (type.is_signed()) options.direction = ir::Direction::by_sign;
  } else {
    const u64 stride = bounds.host_step.negative ? -bounds.host_step.bits : bounds.host_step.bits;
    if (stride == 0) tracer.fail("the step of a range cannot be 0");
    if (stride > type.all_ones())
      tracer.fail(fmt::format("the step {} is too large for a range of {}", bounds.host_step.text(), to_string(type)));
    step = tracer.constant(type, stride);
    if (bounds.host_step.negative) options.direction = ir::Direction::down;
  }
  const ir::Id id = tracer.out().add_for({}, begin, tracer.value(bounds.end), step, options);
  const Loop loop = tracer.enter_loop(id);
  return {loop, tracer.publish(ir::ForLoop(tracer.function(), tracer.function()[id]).counter)};
}

}  // namespace kiln::detail
