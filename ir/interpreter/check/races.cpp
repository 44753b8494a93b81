#include "ir/interpreter/check/races.hpp"

#include <bit>
#include <utility>

namespace kiln::ir::interpreter {

// Cells are keyed by address and size. Overlapping buffers always have the same type, so they share their cells.
RaceFinder::Cell& RaceFinder::cell_at(const std::byte* address, std::uint32_t bytes) {
  const int size = std::countr_zero(bytes);
  const std::uintptr_t scalar = std::bit_cast<std::uintptr_t>(address) >> size;
  const std::uintptr_t key = (scalar / kPageCells * 4) + size;
  RecentPage& recent = recent_[key % recent_.size()];
  if (recent.key != key) recent = {key, &pages_[key]};
  return (*recent.page)[scalar % kPageCells];
}

bool RaceFinder::is_before(Stamp earlier, Stamp later, bool is_shared) {
  if (earlier.time == 0 || (is_shared && !order_->is_in_this_cube(earlier.time))) return true;
  return order_->precedes(earlier.time, earlier.unit, later.unit);
}

void RaceFinder::drop(Link& link) {
  const Link dropped = link;
  link = std::exchange(entries_[dropped].next, free_);
  free_ = dropped;
}

// Adds a read or an atomic to a cell's list, and keeps the list short. An entry that happens before the new access is
// dropped, because whatever follows the new access follows that entry too. Without fences, only barriers order
// different units, and they order whole planes or cubes. Two entries are then enough, if they are the two that are
// furthest apart: in different cubes, or else in different planes.
void RaceFinder::remember(Link& list, Stamp stamp, bool is_shared) {
  while (list != 0 && is_before(entries_[list].stamp, stamp, is_shared)) drop(list);
  if (list != 0 && !order_->has_fences()) {
    Entry& newer = entries_[list];
    if (newer.next != 0 && is_before(entries_[newer.next].stamp, stamp, is_shared)) drop(newer.next);
    if (!order_->is_in_this_cube(newer.stamp.time)) return;
    if (newer.next != 0) {
      if (!order_->share_a_plane(entries_[newer.next].stamp.unit, stamp.unit)) newer.stamp = stamp;
      return;
    }
  }
  if (free_ == 0) {
    free_ = static_cast<Link>(entries_.size());
    entries_.emplace_back();
  }
  const Link added = std::exchange(free_, entries_[free_].next);
  entries_[added] = {stamp, std::exchange(list, added)};
}

std::optional<Stamp> RaceFinder::touch(const std::byte* address, std::uint32_t bytes, bool is_shared, AccessKind how,
                                       Stamp stamp) {
  Cell& cell = cell_at(address, bytes);
  if (!is_before(cell.write, stamp, is_shared)) return cell.write;
  for (const AccessKind other : {AccessKind::read, AccessKind::atomic}) {
    if (other == how) continue;
    for (Link link = cell.lists[static_cast<std::size_t>(other)]; link != 0; link = entries_[link].next) {
      if (!is_before(entries_[link].stamp, stamp, is_shared)) return entries_[link].stamp;
    }
  }
  if (how != AccessKind::write) {
    remember(cell.lists[static_cast<std::size_t>(how)], stamp, is_shared);
    return std::nullopt;
  }
  cell.write = stamp;
  for (Link& list : cell.lists) {
    while (list != 0) drop(list);
  }
  return std::nullopt;
}

}  // namespace kiln::ir::interpreter
