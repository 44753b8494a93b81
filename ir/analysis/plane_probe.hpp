#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/analysis/structure.hpp"

namespace kiln::ir {

// What a value was worked out from. Each includes those before it.
enum class Basis : std::uint8_t {
  exact,    // Constants, and positions in the cube.
  sampled,  // Stand-ins for what is known only at a launch and is the same across a plane, such as a width.
  data,     // Values that differ between units in unknown ways. The bits mean nothing.
};

// One value in the units of a plane that are active.
struct PlaneValue {
  std::uint64_t active;  // A bit for each lane.
  std::span<const Bits> lanes;
  Basis basis;
};

class ProbeObserver {
 public:
  virtual void at_branch(Id branch, const PlaneValue& condition) = 0;
  virtual void at_access(Id access, const PlaneValue& index) = 0;

 protected:
  ~ProbeObserver() = default;
};

// What is known of a launch, to be used in place of stand-ins.
struct ProbedLaunch {
  std::vector<Bits> values;  // Empty, or for each parameter a scalar's or an extent's bits, or a buffer's length.
  std::array<std::uint32_t, 3> cube_count{};  // 0 if it is unknown.
};

struct ProbeSetting {
  std::uint32_t plane_dim;
  std::uint32_t plane;   // Which of the cube's.
  std::uint32_t sample;  // 0 or 1. Each has stand-ins of its own.
  const ProbedLaunch* launch;
};

// Where a parameter stands among the function's parameters.
std::size_t parameter_index(const Function& function, ResourceId parameter);

// Runs one plane of a typical cube with no memory, to see how its units branch and what they address. Real numbers
// follow a swizzle or a tree reduction, where an analysis of strides would give up. Both arms of a branch run unless
// its condition is exact, and a loop runs its first trips and those in which a comparison of its counters changes its
// outcome. A branch that parts the units only on a loop's ragged last trip is not shown. What the probe shows is
// advice, and no pass may rely on it. Positions must have been expanded.
void probe_plane(const Function& function, const Structure& structure, const ProbeSetting& setting,
                 ProbeObserver& observer);

}  // namespace kiln::ir
