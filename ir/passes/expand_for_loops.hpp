#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

// How a `loop` keeps a counter from wrapping past its end. In the examples, `last_safe` is the type's greatest value
// less the step. A `for` that cannot overflow needs none of this.
enum class Counting : std::uint8_t {
  // for (i = begin; i < end; i = min(i, last_safe) + step)
  // The loop has one exit, for which GPU compilers need far fewer registers.
  saturated,
  // for (i = begin, over = false; i < end && !over; over = i > last_safe, i += step)
  // The counter stays a plain sum, so a vectoriser can see that neighbouring units keep their distance.
  flagged,
  // As `flagged`, with i = begin + k and k += step. Then k is uniform, even if the begin is not.
  flagged_from_zero,
};

// Writes each `for` as a `loop` whose first argument is the counter, and whose first act is to test it.
Function expand_for_loops(const Function& function, Counting counting);
Function expand_some_for_loops(const Function& function, Counting counting, const std::function<bool(Id)>& is_chosen);

}  // namespace kiln::ir
