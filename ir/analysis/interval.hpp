#pragma once

#include <kiln/ir/function.hpp>

#include <algorithm>
#include <span>

namespace kiln::ir {

__extension__ using Wide = __int128;

// The numbers that an integer or a bool may be, in every lane. Both ends are included.
struct Interval {
  Wide low = 0;
  Wide high = 0;

  static Interval of(Type type);
  static Interval of(Type type, Bits bits);

  [[nodiscard]] bool within(Interval other) const { return low >= other.low && high <= other.high; }
  [[nodiscard]] Interval join(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }

  // Where the two do not meet the code is unreachable, and either will do.
  [[nodiscard]] Interval meet(Interval other) const {
    const Interval both{std::max(low, other.low), std::min(high, other.high)};
    return both.low <= both.high ? both : *this;
  }
};

// For a node that gives an integer or a bool, from its operands' intervals.
Interval interval_of(const Function& function, const Node& node, std::span<const Interval> operands);

}  // namespace kiln::ir
