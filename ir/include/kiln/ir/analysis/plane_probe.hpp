#pragma once

#include <kiln/ir/analysis/structure.hpp>

#include <cstdint>
#include <span>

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

struct ProbeSetting {
  std::uint32_t plane_dim;
  std::uint32_t plane;   // Which of the cube's.
  std::uint32_t sample;  // 0 or 1. Each has stand-ins of its own.
  // Empty, or a word for each parameter. Those of scalars and extents are used in place of stand-ins.
  std::span<const Bits> arguments;
};

// Runs one plane of a typical cube with no memory, to see how its units branch and what they address. Real numbers
// follow a swizzle or a tree reduction, where an analysis of strides would give up. Both arms of a branch run unless
// its condition is exact, and a loop runs a few trips. What it shows is advice, and no pass may rely on it.
// Positions must have been expanded.
void probe_plane(const Function& function, const Structure& structure, const ProbeSetting& setting,
                 ProbeObserver& observer);

}  // namespace kiln::ir
