#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Whether the function has a `store_lane`. One that has none needs neither of the passes below.
bool stores_lanes(const Function& function);

// Turns a load of a line that is only taken apart into a `load_lane` for each lane that is used. Other units may be
// writing the other lanes, so `a[i][k] += 1` must read lane k alone.
Function narrow_line_loads(const Function& function);

// Removes `load_lane` and `store_lane`, which no emitter knows. An array that has either becomes an array of scalars,
// and each of its accesses becomes one for each lane that it touches. For lines of 4:
//
//   store_lane @a[%i], %k, %x      becomes      store @a[4 * %i + %k], %x if %k < 4
//
// A target's own store to a part of a vector would not do, since WGSL lets that rewrite the whole vector.
//
// Bounds must be explicit already, and `length` goes on counting lines: see `insert_bounds_checks`.
Function expand_lane_accesses(const Function& function);

}  // namespace kiln::ir
