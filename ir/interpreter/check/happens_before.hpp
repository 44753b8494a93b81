#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/interpreter/check/release_sets.hpp"

namespace kiln::ir::interpreter {

// The happens-before relation of a launch: which accesses are sure to precede which, on any device and under any
// schedule. The interpreter runs cubes one after another, and a logical clock ticks at each cube, barrier and fence. A
// time and a unit are therefore enough to place an access in the relation.
//
// An access precedes another if the same unit made both, if a barrier that both units passed lies between them, or if
// fences connect them:
//
//   unit A:  data[0] = 1;  fence_device();  atomic_swap(flag, 0, 1);
//   unit B:  atomic_or(flag, 0, 0);  fence_device();  x = data[0];
//
// A's fence *releases* its write, and A's atomic leaves that release in the `Mailbox` of the flag's address. If B's
// atomic comes later, it *sees* the release, and B's fence acquires it. A's write then precedes B's read.
class HappensBefore {
 public:
  HappensBefore(std::uint32_t units, std::uint32_t plane_dim, bool has_fences);

  void start_cube();
  void sync_cube();
  void sync_plane(std::uint32_t first_unit);
  void fence(std::uint32_t unit, Scope scope);
  void atomic(std::uint32_t unit, const void* address);

  [[nodiscard]] bool has_fences() const { return !units_.empty(); }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool is_in_this_cube(Time time) const { return time >= cube_starts_.back(); }
  [[nodiscard]] bool share_a_plane(std::uint32_t a, std::uint32_t b) const { return a / plane_dim_ == b / plane_dim_; }
  [[nodiscard]] std::uint64_t cube_at(Time time) const;  // Counted in the order of `cube_pos()`.

  // Whether the access that unit `earlier` made at `time` happens before what `unit` does now.
  bool precedes(Time time, std::uint32_t earlier, std::uint32_t unit) {
    if (is_in_this_cube(time)) {
      if (earlier == unit || time < cube_synced_) return true;
      if (time < planes_synced_[unit / plane_dim_] && share_a_plane(earlier, unit)) return true;
    }
    return has_fences() && news_.covers(units_[unit].known, cube_starts_[cube_at(time)], time, earlier);
  }

 private:
  using ByScope = std::array<ReleaseSets::Id, 2>;

  // One unit's state. `known` is the set of accesses that it has acquired. `released` is what its last fence released,
  // which its atomics publish. `seen` is what its atomics have picked up, which its next fence will acquire.
  struct Knowledge {
    ReleaseSets::Id known = 0;
    ByScope released{};
    ByScope seen{};
  };

  // The releases that atomics have published at one address.
  struct Mailbox {
    ByScope news{};
    Time cube = 0;  // The cube that the cube-scope releases belong to.
  };

  Time tick();
  void pool(std::span<Knowledge> group);

  std::uint32_t plane_dim_;
  Time now_ = 0;
  std::vector<Time> cube_starts_;
  Time cube_synced_ = 0;
  std::vector<Time> planes_synced_;
  std::vector<Knowledge> units_;  // Empty without fences.
  std::unordered_map<const void*, Mailbox> mailboxes_;
  ReleaseSets news_;
};

}  // namespace kiln::ir::interpreter
