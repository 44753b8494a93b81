#include "ir/interpreter/check/happens_before.hpp"

#include <kiln/support/error.hpp>

#include <algorithm>
#include <utility>

namespace kiln::ir::interpreter {
namespace {

constexpr auto kCube = static_cast<std::size_t>(Scope::cube);
constexpr auto kDevice = static_cast<std::size_t>(Scope::device);

}  // namespace

HappensBefore::HappensBefore(std::uint32_t units, std::uint32_t plane_dim, bool has_fences)
    : plane_dim_(plane_dim), planes_synced_((units + plane_dim - 1) / plane_dim), units_(has_fences ? units : 0) {}

Time HappensBefore::tick() {
  if (now_ == UINT32_MAX)
    throw Error("the launch exceeds the limit of 2^32 cubes, barriers and fences that can be checked");
  return ++now_;
}

void HappensBefore::start_cube() {
  cube_starts_.push_back(tick());
  std::ranges::fill(units_, Knowledge{});
  news_.forget_readers();
}

void HappensBefore::sync_cube() {
  cube_synced_ = tick();
  pool(units_);
}

void HappensBefore::sync_plane(std::uint32_t first_unit) {
  planes_synced_[first_unit / plane_dim_] = tick();
  if (has_fences())
    pool(std::span(units_).subspan(first_unit, std::min<std::size_t>(plane_dim_, units_.size() - first_unit)));
}

// Merges the knowledge of the units that meet at a barrier. Afterwards one unit's atomic can publish what another's
// fence released, and one unit's fence can acquire what another's atomic saw.
void HappensBefore::pool(std::span<Knowledge> group) {
  Knowledge all;
  const Knowledge none;
  const Knowledge* last = &none;
  for (const Knowledge& own : group) {
    if (own.known != last->known) all.known = news_.join(all.known, own.known, now_);
    for (const std::size_t scope : {kCube, kDevice}) {
      if (own.released[scope] != last->released[scope])
        all.released[scope] = news_.join(all.released[scope], own.released[scope], now_);
      if (own.seen[scope] != last->seen[scope]) all.seen[scope] = news_.join(all.seen[scope], own.seen[scope], now_);
    }
    last = &own;
  }
  std::ranges::fill(group, all);
}

void HappensBefore::fence(std::uint32_t unit, Scope scope) {
  Knowledge& own = units_[unit];
  own.known = news_.join(own.known, std::exchange(own.seen[kCube], 0), now_);
  if (scope == Scope::device) own.known = news_.join(own.known, std::exchange(own.seen[kDevice], 0), now_);
  const std::uint32_t plane = unit / plane_dim_;
  own.released[kCube] = news_.add({.cube = cube_starts_.back(),
                                   .cube_until = cube_synced_,
                                   .plane_until = planes_synced_[plane],
                                   .unit_until = tick(),
                                   .plane_first = plane * plane_dim_,
                                   .plane_end = (plane + 1) * plane_dim_,
                                   .unit = unit},
                                  own.known);
  if (scope == Scope::device) own.released[kDevice] = own.released[kCube];
}

void HappensBefore::atomic(std::uint32_t unit, const void* address) {
  if (!has_fences()) return;
  Knowledge& own = units_[unit];
  if (own.released[kCube] == 0 && !mailboxes_.contains(address)) return;
  Mailbox& mailbox = mailboxes_[address];
  if (std::exchange(mailbox.cube, cube_starts_.back()) != cube_starts_.back()) mailbox.news[kCube] = 0;
  for (const std::size_t scope : {kCube, kDevice}) {
    own.seen[scope] = news_.join(own.seen[scope], mailbox.news[scope], now_);
    mailbox.news[scope] = news_.join(mailbox.news[scope], own.released[scope], now_);
  }
}

std::uint64_t HappensBefore::cube_at(Time time) const {
  return static_cast<std::uint64_t>(std::ranges::upper_bound(cube_starts_, time) - cube_starts_.begin()) - 1;
}

}  // namespace kiln::ir::interpreter
