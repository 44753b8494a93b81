#pragma once

#include <kiln/kiln.hpp>

namespace kiln::library::detail {

// The kernels keep their own accesses in bounds, and the host has checked the shapes.
inline constexpr KernelOptions kUnchecked{.bounds = Bounds::unchecked};

// Narrower ones, as on a device without plane operations, are of no use.
inline constexpr u32 kNarrowestPlane = 4;

// What the shapes of the kernels' work are chosen from.
struct DeviceModel {
  explicit DeviceModel(const Client& client);

  bool is_cpu;          // A thread runs a whole cube, so a cube gains nothing from more than one plane.
  bool cubes_may_wait;  // For one that has started, by 64-bit atomics. Only CUDA and HIP promise that it goes on.
  u32 plane;
  u32 cube;  // The units of a large cube: a power of two, of whole planes.
  u32 compute_units;
  u64 shared_bytes;
  u64 loop_trips;  // The most that one unit's loops may make in all. Some drivers have such a limit.
};

constexpr u64 parts_in(u64 total, u64 part) { return (total + part - 1) / part; }

inline Val<u32> parts_in(Val<u32> total, Val<u32> part) { return (total + part - 1) / part; }

}  // namespace kiln::library::detail
