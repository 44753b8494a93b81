#pragma once

#include <cstdint>

// The model by which `kiln explain` ranks lines and remarks. Each cost is a number of simple instructions. Only their
// rough proportions matter, and no compiler's decision depends on them.
namespace kiln::codegen::cost {

// What a plane pays on any target, if all goes well.
inline constexpr double kBufferAccess = 8;
inline constexpr double kNearAccess = 2;  // Shared memory, a local array or a table.
inline constexpr double kLongInstruction = 4;

// What a plane pays on top of that.
inline constexpr double kBoundsCheck = 0.5;
inline constexpr double kLocalMemory = 6;
inline constexpr double kDivision = 20;
inline constexpr double kWideDivision = 120;

// What each unit of a CPU's plane pays on top of that.
inline constexpr double kLaneMove = 1;
inline constexpr double kCacheLineInOrder = 12;  // The hardware or kiln may prefetch it.
inline constexpr double kCacheMiss = 30;
inline constexpr double kLockedUpdate = 40;
inline constexpr double kContendedUpdate = 150;

// A GPU pays this for each unit that has to wait for another's atomic.
inline constexpr double kSerialUpdate = 16;

inline constexpr std::uint64_t kCacheLineBytes = 64;
inline constexpr std::uint64_t kCachedBytes = std::uint64_t{4} << 20;      // A larger buffer misses the nearer caches.
inline constexpr std::uint64_t kContendedBytes = std::uint64_t{16} << 10;  // In a smaller one, updates often meet.

}  // namespace kiln::codegen::cost
