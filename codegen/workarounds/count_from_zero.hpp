#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Where units begin a loop at different places, makes it count how far they have come, and adds each one's start to
// that. With a uniform step the count is uniform, so `widen_indices` can see that the units stay neighbours.
Function count_from_zero(const Function& function);

}  // namespace kiln::ir
