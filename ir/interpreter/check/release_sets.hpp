#pragma once

#include <cstdint>
#include <queue>
#include <unordered_map>
#include <vector>

namespace kiln::ir::interpreter {

using Time = std::uint32_t;  // 0 is before the launch.

enum class Scope : std::uint8_t { cube, device };

// Sets of accesses that fences have released, for the happens-before relation between units. Vector clocks would do the
// same job, but take time that is quadratic in the number of cubes.
//
// The sets are immutable nodes of a graph, so they share their parts. `add` makes a set from one fence's `Release` and
// an older set, and `join` makes the union of two sets, each in constant time. `covers` searches the graph from the
// newest node back, and stops at the nodes that are older than the access that it is asked about.
class ReleaseSets {
 public:
  using Id = std::uint32_t;  // 0 is the empty set.

  // The accesses that precede one fence through program order and barriers alone: the whole cube's before `cube_until`,
  // the plane's before `plane_until`, and the fencing unit's own before `unit_until`.
  struct Release {
    Time cube = 0;  // The cube, identified by the time at which it started.
    Time cube_until = 0;
    Time plane_until = 0;
    Time unit_until = 0;
    std::uint32_t plane_first = 0;
    std::uint32_t plane_end = 0;
    std::uint32_t unit = 0;
  };

  Id add(const Release& release, Id known);
  Id join(Id a, Id b, Time now);

  // Whether the set contains the access that `unit` of `cube` made at `time`.
  bool covers(Id set, Time cube, Time time, std::uint32_t unit);

  // Frees the search state that `covers` caches between calls.
  void forget_readers() { readers_.clear(); }

 private:
  struct Item {
    Release release;  // A join sets only `unit_until`, to the time at which it was made.
    Id first = 0;
    Id second = 0;
  };

  // A paused search of one set. It has visited the items from the newest back, as far as any query has needed.
  struct Reader {
    std::priority_queue<Id> unread;
    std::unordered_multimap<Time, Id> by_cube;
  };

  std::vector<Item> items_{1};
  std::unordered_map<Id, Reader> readers_;
  Id last_join_ = 0;
};

}  // namespace kiln::ir::interpreter
