#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace kiln::ir {

// How the two sides of each comparison in one run of a loop close in on each other, so that the probe can skip the
// trips in which none changes its outcome.
class Trends {
 public:
  // The difference between a comparison's sides, by lane, for the units that reach it.
  using Gaps = std::map<std::uint32_t, std::int64_t>;

  // Of a comparison that is made several times in a trip, the first counts.
  void note(Id comparison, const Gaps& gaps);
  void end_trip() { ++trip_; }

  // By how much the gap has changed since the last trip, if that is known and the same for all units. Otherwise 0.
  [[nodiscard]] std::uint64_t pace_of(Id comparison) const;

  // The trips to skip so that the next three have the nearest change of an outcome, if one is in sight. Each
  // comparison is heeded once.
  std::optional<std::uint64_t> leap();

 private:
  struct Trend {
    std::uint64_t trip = 0;  // Of `gaps`.
    Gaps gaps;
    Gaps changes;  // Since the trip before that.
    bool is_heeded = false;

    [[nodiscard]] std::optional<std::uint64_t> trips_to_meet() const;
  };

  std::map<Id, Trend> trends_;
  std::uint64_t trip_ = 1;
};

}  // namespace kiln::ir
