#pragma once

#include <fmt/format.h>

#include <string>

namespace kiln {

inline constexpr unsigned kLargeFrameValues = 320;
inline constexpr unsigned kLargeFrameElements = 32 * kLargeFrameValues;  // For each cube.

// A kernel that adds 1 to each element. It loads all of a unit's before it stores any, so with planes of 32 it spills
// more than 64 KiB.
inline std::string kernel_with_large_frame() {
  std::string text = fmt::format(
      "kir 1\nkernel \"spills\"\ncube_dim 32 1 1\n@x = buffer u64\nbody {{\n%unit: u32 = unit_pos\n%cube: u32 = "
      "cube_pos\n"
      "%size: u32 = constant {}\n%first: u32 = mul %cube, %size\n%i: u32 = add %first, %unit\n%one: u64 = constant 1\n",
      kLargeFrameElements);
  for (unsigned n = 0; n < kLargeFrameValues; ++n)
    text +=
        fmt::format("%o{0}: u32 = constant {1}\n%i{0}: u32 = add %i, %o{0}\n%x{0}: u64 = load @x[%i{0}]\n", n, 32 * n);
  for (unsigned n = kLargeFrameValues; n-- > 0;)
    text += fmt::format("%y{0}: u64 = add %x{0}, %one\nstore @x[%i{0}], %y{0}\n", n);
  return text + "return\n}\n";
}

}  // namespace kiln
