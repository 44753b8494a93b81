#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/interpreter/check/happens_before.hpp"

namespace kiln::ir::interpreter {

// Which accesses of a launch are sure to come before which, on any device and under any schedule. Cubes run one after
// another, and a clock ticks at each cube, barrier and fence, so a time and a unit say all about an access.
class Order {
 public:
  Order(std::uint32_t units, std::uint32_t plane_dim, bool has_fences);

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

  // Whether what `earlier` did at `time` comes before what `unit` does now.
  bool precedes(Time time, std::uint32_t earlier, std::uint32_t unit) {
    if (is_in_this_cube(time)) {
      if (earlier == unit || time < cube_synced_) return true;
      if (time < planes_synced_[unit / plane_dim_] && share_a_plane(earlier, unit)) return true;
    }
    return has_fences() && news_.covers(units_[unit].known, cube_starts_[cube_at(time)], time, earlier);
  }

 private:
  using ByScope = std::array<HappensBefore::Id, 2>;

  // A fence releases what came before it to whoever sees a later atomic of the unit, and then passes a fence too.
  struct Knowledge {
    HappensBefore::Id known = 0;
    ByScope released{};
    ByScope seen{};
  };

  struct Mailbox {
    ByScope news{};
    Time cube = 0;  // Whose news at the scope of a cube these are.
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
  HappensBefore news_;
};

}  // namespace kiln::ir::interpreter
