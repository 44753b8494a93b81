#include "ir/analysis/trends.hpp"

#include <algorithm>

namespace kiln::ir {
namespace {

std::uint64_t magnitude(std::int64_t number) {
  return number < 0 ? -static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
}

}  // namespace

void Trends::note(Id comparison, const Gaps& gaps) {
  Trend& trend = trends_[comparison];
  if (trend.trip == trip_) return;
  trend.changes.clear();
  for (const auto& [lane, gap] : gaps) {
    const auto before = trend.gaps.find(lane);
    if (trend.trip + 1 == trip_ && before != trend.gaps.end())
      trend.changes[lane] = static_cast<std::int64_t>(static_cast<Bits>(gap) - static_cast<Bits>(before->second));
  }
  trend.gaps = gaps;
  trend.trip = trip_;
}

std::uint64_t Trends::pace_of(Id comparison) const {
  const Gaps& changes = trends_.at(comparison).changes;
  const auto is_alike = [&](const auto& change) { return change.second == changes.begin()->second; };
  return !changes.empty() && std::ranges::all_of(changes, is_alike) ? magnitude(changes.begin()->second) : 0;
}

// Rounded down, and for the unit that gets there first.
std::optional<std::uint64_t> Trends::Trend::trips_to_meet() const {
  std::optional<std::uint64_t> fewest;
  for (const auto& [lane, change] : changes) {
    const std::int64_t gap = gaps.at(lane);
    if (change != 0 && (gap == 0 || (gap < 0) != (change < 0)))
      fewest = std::min(fewest.value_or(UINT64_MAX), magnitude(gap) / magnitude(change));
  }
  return fewest;
}

std::optional<std::uint64_t> Trends::leap() {
  Trend* nearest = nullptr;
  std::uint64_t trips = 0;
  for (auto& [comparison, trend] : trends_) {
    if (trend.is_heeded || trend.trip + 1 != trip_) continue;
    const std::optional<std::uint64_t> own = trend.trips_to_meet();
    if (!own || (nearest != nullptr && *own >= trips)) continue;
    nearest = &trend;
    trips = *own;
  }
  if (nearest == nullptr) return {};
  nearest->is_heeded = true;
  if (trips <= 2) return 0;
  ++trip_;  // No change is taken across the leap.
  return trips - 2;
}

}  // namespace kiln::ir
