#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>

#include "ir/interpreter/check/happens_before.hpp"

namespace kiln::ir::interpreter {

enum class AccessKind : std::uint8_t { read, atomic, write };

// Identifies one access: when it happened, and which unit and instruction made it.
struct Stamp {
  Time time = 0;
  std::uint32_t unit = 0;
  std::uint32_t instruction = 0;
};

// Detects data races. Two accesses to a scalar race if neither happens before the other, unless both are reads or both
// are atomics. For each scalar, this keeps enough earlier accesses to find a race whenever there is one.
class RaceFinder {
 public:
  explicit RaceFinder(HappensBefore& order) : order_(&order) {}

  // Notes an access, and returns an earlier one that it races with, if there is any. If `is_shared`, other cubes'
  // accesses are ignored, since each cube has its own shared memory even though the interpreter reuses the address.
  std::optional<Stamp> touch(const std::byte* address, std::uint32_t bytes, bool is_shared, AccessKind how,
                             Stamp stamp);

 private:
  using Link = std::uint32_t;  // 0 ends a list.

  struct Entry {
    Stamp stamp;
    Link next = 0;
  };

  // The last write, and lists of the reads and the atomics since, newest first.
  struct Cell {
    Stamp write;
    std::array<Link, 2> lists{};
  };

  static constexpr std::uintptr_t kPageCells = 256;
  using Page = std::array<Cell, kPageCells>;

  struct RecentPage {
    std::uintptr_t key = 0;
    Page* page = nullptr;
  };

  Cell& cell_at(const std::byte* address, std::uint32_t bytes);
  bool is_before(Stamp earlier, Stamp later, bool is_shared);
  void remember(Link& list, Stamp stamp, bool is_shared);
  void drop(Link& link);

  HappensBefore* order_;
  std::unordered_map<std::uintptr_t, Page> pages_;
  std::array<RecentPage, 61> recent_{};
  std::deque<Entry> entries_{1};
  Link free_ = 0;
};

}  // namespace kiln::ir::interpreter
