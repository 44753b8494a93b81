#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/ir/function.hpp>
#include <kiln/runtime/request.hpp>

#include <span>
#include <string>
#include <vector>

namespace kiln::runtime {

// One thing that must hold in a launch, or the compiled code would be wrong. The runtime checks these, and so does the
// launcher that is written for a kernel which runs without kiln.
struct LaunchRule {
  enum class Kind : std::uint8_t {
    most_cubes,      // The grid has at most `limit` cubes along `axis`.
    most_lines,      // The buffer has at most `limit` lines.
    most_value,      // The extent is at most `limit`.
    most_scalars,    // The buffer has at most `limit` scalars.
    aligned,         // The buffer starts at a multiple of `limit` bytes.
    exclusive,       // The buffer overlaps no other.
    coarse_grained,  // The buffer is not in fine-grained memory.
  };

  Kind kind;
  std::size_t slot = 0;  // The kernel's parameter.
  u64 limit = 0;
  std::string why_refused;  // It holds no text of the user's, so it can be written into source.
  ir::Axis axis = ir::Axis::x;
  ir::Op read_by = ir::Op::read;  // For the first three kinds, with its place in the kernel's source.
  std::string place{};
};

// That the positions, lengths and extents which a kernel reads as u32 fit in that.
std::vector<LaunchRule> narrow_read_rules(const ir::Function& function);

// That the buffers are as the compiler was told to assume.
std::vector<LaunchRule> assumption_rules(const ir::Function& function, const Specialisation& assumed);

// Refuses a launch that breaks a rule. The grid has fewer than 2^63 units.
void check_rules(std::span<const LaunchRule> rules, const Request& request, CubeCount cube_count);

}  // namespace kiln::runtime
