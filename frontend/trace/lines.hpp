#pragma once

#include "frontend/trace/tracer.hpp"

namespace kiln::detail {

u32 checked_line_size(const Tracer& tracer, WideInteger size);

// An index of any integer type as a u32 lane. A constant that a line of this size lacks is an error.
ir::Id checked_lane(Tracer& tracer, Value lane, u32 size);

}  // namespace kiln::detail
