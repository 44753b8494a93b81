#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <optional>

namespace kiln::ir {

// A box of cubes that are all in the interior, which the host finds for each launch.
struct InteriorBox {
  // Whether all cubes of a box are in the interior. It is pure and straight, and ends by storing the answer. After the
  // kernel's own parameters it takes the box: for x, y and z in turn, the first cube and how many more follow.
  Function test;
  static constexpr std::uint32_t kTestParameters = 6;

  // The kernel gains u32 parameters for each of these axes: the box's first cube if `has_start`, then its count of
  // cubes. Along any other axis the test does not depend on the box. Without `has_start`, the box must start at 0. A
  // kernel that has no such axis takes no box, and keeps all its checks.
  std::array<bool, 3> axes{};
  bool has_start = false;
};

struct InteriorBranch {
  Function kernel;
  Function interior;  // The second copy alone, with the same parameters.
  std::optional<InteriorBox> box{};

  // A launch whose box is the whole grid can run `interior` in place of `kernel`. If the first cube is at an edge, no
  // launch has such a box.
  [[nodiscard]] bool box_may_be_whole_grid() const { return box && !box->has_start; }
};

// Gives a GPU's kernel two copies of its body. Away from the edges of the data, a cube takes the copy that has no
// bounds checks, no tests such as `i < n` and no clamps.
//
// Proving that a cube may do so takes dozens of instructions, which is more than a short kernel's checks cost. So with
// `launch_can_help` the host does the proof once for a box of cubes, and a cube only compares its position with the
// box. Often the box is the whole grid, and a second kernel saves even that. Without such help each cube does its own
// proof, if the kernel is long enough to gain by it.
//
// The function must have its positions expanded and its bounds checks inserted. This gives nothing if there is too
// little to gain.
std::optional<InteriorBranch> branch_on_interior(const Function& function, bool launch_can_help);

}  // namespace kiln::ir
