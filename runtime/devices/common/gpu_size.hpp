#pragma once

#include <optional>

#include "runtime/launch/local_room.hpp"

namespace kiln::runtime {

// How large a GPU is, as far as a portable interface tells. A number that it does not tell is 0.
struct GpuSize {
  enum class Kind : u8 { discrete, integrated, software };

  // The driver's count, or else an estimate.
  [[nodiscard]] u32 compute_units() const;

  // These interfaces do not say how they place local arrays, so for a GPU this is the least that any driver needs.
  [[nodiscard]] std::optional<LocalRoom> local_room(u64 cube_units) const;

  Kind kind = Kind::integrated;
  u32 multiprocessors = 0;
  u32 reserved_units = 32;  // On each multiprocessor, the driver reserves local arrays for at least this many units.
  u64 memory_bytes = 0;
  std::optional<LocalRoom> software_room{};  // Software keeps local arrays on a stack, and has limits of its own.
};

}  // namespace kiln::runtime
