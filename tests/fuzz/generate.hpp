#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/cube_count.hpp>
#include <kiln/runtime/devices.hpp>

#include <cstdint>
#include <string_view>

namespace kiln::fuzz {

// A buffer's name starts with how it is compared. Any other must be the same to the bit, but that NaNs are equal.
inline constexpr std::string_view kApproximate = "approximate";
inline constexpr std::string_view kSummed = "summed";

// An input whose name starts with this is as long as an output.
inline constexpr std::string_view kLong = "long";

// A buffer named `state<N>_at<start>...` is as long too, and starts with data though it is written. All that have the
// same N are one allocation, each from its own start to the end.
inline constexpr std::string_view kState = "state";

inline constexpr std::uint32_t kInputLength = 61;
inline constexpr std::uint32_t kSlots = 3;  // Each unit's own elements of an output. The very last is out of bounds.

// A kernel's name holds its seed, which gives its grid and its inputs, so a `.kir` is all that a failure needs.
std::uint32_t seed_of(const ir::Function& function);
CubeCount grid_of(std::uint32_t seed);

// An unoptimised, well-typed kernel with no race and no divergent barrier, whose results the device has to get right.
ir::Function generate(std::uint32_t seed, const DeviceProperties& device);

}  // namespace kiln::fuzz
