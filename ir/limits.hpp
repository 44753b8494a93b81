#pragma once

#include <cstdint>

// Limits that hold on every device. Input past one is refused with its name.
namespace kiln::ir {

inline constexpr std::uint32_t kMaxOperations = 1'000'000;
inline constexpr std::uint32_t kMaxRegionDepth = 256;
inline constexpr std::uint64_t kMaxTextBytes = std::uint64_t{256} << 20;
inline constexpr std::uint32_t kMaxLineSize = 64;
inline constexpr std::uint64_t kMaxLocalBytes = std::uint64_t{512} << 10;  // In one local array.
inline constexpr std::uint32_t kMaxTableLength = 16'384;
inline constexpr std::uint32_t kMaxMatrixSide = 64;
inline constexpr std::uint32_t kMaxUnrollFactor = 256;
inline constexpr std::uint32_t kMaxReportedValues = 32;  // In one `print` or `fail`.

// Arrays of at most this many scalars are indexed in 32 bits, with room for offsets that cannot wrap.
inline constexpr std::uint64_t kMaxNarrowLength = std::uint64_t{1} << 30;

}  // namespace kiln::ir
