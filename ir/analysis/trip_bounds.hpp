#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Upper bounds on how often loop bodies start, for a processor that runs units as the lanes of a vector. It is taken to
// run both arms of every `if`, and the trip that only finds that a loop has ended counts too. A bound is a double so
// that products cannot wrap, and is infinite where nothing can be proved.
struct TripBounds {
  explicit TripBounds(const Function& function);

  NodeTable<double> of_loop;  // Each time that the loop is entered.
  double total = 0;           // Of all loops, in one run of the kernel.
};

}  // namespace kiln::ir
