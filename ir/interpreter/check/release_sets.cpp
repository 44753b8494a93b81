#include "ir/interpreter/check/release_sets.hpp"

#include <algorithm>

namespace kiln::ir::interpreter {

ReleaseSets::Id ReleaseSets::add(const Release& release, Id known) {
  items_.push_back({release, known});
  return static_cast<Id>(items_.size() - 1);
}

// The last join is reused, so units that acquire the same releases usually get the same id and share a `Reader`.
ReleaseSets::Id ReleaseSets::join(Id a, Id b, Time now) {
  const auto [older, newer] = std::minmax(a, b);
  if (older == 0 || older == newer || items_[newer].first == older || items_[newer].second == older) return newer;
  if (items_[last_join_].first != older || items_[last_join_].second != newer) {
    last_join_ = add({.unit_until = now}, older);
    items_.back().second = newer;
  }
  return last_join_;
}

bool ReleaseSets::covers(Id set, Time cube, Time time, std::uint32_t unit) {
  const auto [entry, is_new] = readers_.try_emplace(set);
  auto& [unread, by_cube] = entry->second;
  if (is_new) unread.push(set);
  const auto has_it = [&](Id id) {
    const Release& release = items_[id].release;
    const bool in_plane = unit >= release.plane_first && unit < release.plane_end;
    return release.cube == cube && time < std::max({release.cube_until, in_plane ? release.plane_until : 0,
                                                    unit == release.unit ? release.unit_until : 0});
  };
  const auto [first, last] = by_cube.equal_range(cube);
  if (std::any_of(first, last, [&](const auto& read) { return has_it(read.second); })) return true;
  while (!unread.empty() && items_[unread.top()].release.unit_until > time) {
    const Id id = unread.top();
    while (!unread.empty() && unread.top() == id) unread.pop();
    unread.push(items_[id].first);
    unread.push(items_[id].second);
    if (items_[id].release.cube != 0) by_cube.emplace(items_[id].release.cube, id);
    if (has_it(id)) return true;
  }
  return false;
}

}  // namespace kiln::ir::interpreter
