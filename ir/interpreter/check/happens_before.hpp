#pragma once

#include <cstdint>
#include <queue>
#include <unordered_map>
#include <vector>

namespace kiln::ir::interpreter {

using Time = std::uint32_t;  // 0 is before the launch.

enum class Scope : std::uint8_t { cube, device };

// What fences have released, as sets that share their parts. Vector clocks would take time in the square of the cubes.
class HappensBefore {
 public:
  using Id = std::uint32_t;  // 0 is the empty set.

  // The accesses that come before one fence without the help of another.
  struct Release {
    Time cube = 0;  // When it started.
    Time cube_until = 0;
    Time plane_until = 0;
    Time unit_until = 0;
    std::uint32_t plane_first = 0;
    std::uint32_t plane_end = 0;
    std::uint32_t unit = 0;
  };

  Id add(const Release& release, Id known);
  Id join(Id a, Id b, Time now);

  // Whether the set has what a unit of the cube did at that time.
  bool covers(Id set, Time cube, Time time, std::uint32_t unit);

  // Frees what `covers` keeps for its next call.
  void forget_readers() { readers_.clear(); }

 private:
  struct Item {
    Release release;  // Of a join, only `unit_until` is set: to when it was made.
    Id first = 0;
    Id second = 0;
  };

  // Goes through a set from its newest item back, as far as any question has needed.
  struct Reader {
    std::priority_queue<Id> unread;
    std::unordered_multimap<Time, Id> by_cube;
  };

  std::vector<Item> items_{1};
  std::unordered_map<Id, Reader> readers_;
  Id last_join_ = 0;
};

}  // namespace kiln::ir::interpreter
