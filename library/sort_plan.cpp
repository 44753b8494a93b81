#include <kiln/library/sort.hpp>

namespace kiln::library::detail {
namespace {

// With chunks of at least this size, the digit counts take at most a sixteenth of the keys' memory.
constexpr u64 kLeastChunkBytes = 16 * kDigits * sizeof(u32);
constexpr u64 kChunksPerCore = 16;
constexpr u32 kMostPlanes = 8;

SortTile choose_tile(const DeviceModel& device, u64 key_bytes, u64 value_bytes) {
  constexpr u64 kWord = 4;                          // Some devices give a narrower element a whole word.
  constexpr u64 kOtherBytes = 2 * kDigits * kWord;  // For `shifts` and for the cube's scan.
  SortTile tile{device.plane, std::min(kMostPlanes, device.cube / device.plane), std::min(device.plane / 2, 16U)};
  const u64 item_bytes = std::max(key_bytes, kWord) + (value_bytes == 0 ? 0 : std::max(value_bytes, kWord));
  const auto shared_bytes = [&] { return (tile.planes * kDigits * kWord) + kOtherBytes + (tile.size() * item_bytes); };
  while (tile.items > 1 && shared_bytes() > device.shared_bytes) tile.items /= 2;
  return tile;
}

}  // namespace

SortPlan::SortPlan(const DeviceModel& device, u64 size, u64 key_bytes, u64 value_bytes)
    : chunk(kLeastChunkBytes / key_bytes) {
  if (device.is_cpu || device.plane < kNarrowestPlane) {
    chunk = std::max(chunk, parts_in(size, device.compute_units * kChunksPerCore));
  } else {
    tile = choose_tile(device, key_bytes, value_bytes);
    chunk = std::max<u64>(chunk, tile->size());
    tile->in_chunk = static_cast<u32>(chunk / tile->size());
  }
}

}  // namespace kiln::library::detail
