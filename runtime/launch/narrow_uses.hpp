#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/request.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kiln::runtime {

// The positions, lengths and extents that a kernel reads as u32.
class NarrowUses {
 public:
  struct Use {
    ir::Op op;
    ir::Axis axis;     // Of a position.
    std::size_t slot;  // Of a length or an extent.
    std::string place;

    // Along its axis, if it is a position that a grid can overflow.
    [[nodiscard]] std::optional<u64> most_cubes(CubeDim cube) const;
  };

  NarrowUses() = default;
  explicit NarrowUses(const ir::Function& function);

  // Refuses a launch in which one of them would overflow. The grid has fewer than 2^63 units.
  void check(const Request& request, CubeCount cube_count) const;

  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }

 private:
  [[noreturn]] static void refuse(const Request& request, const Use& use, u64 largest);

  std::vector<Use> uses_;
};

}  // namespace kiln::runtime
