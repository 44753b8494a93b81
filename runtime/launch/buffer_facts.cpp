#include "runtime/launch/buffer_facts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "ir/limits.hpp"
#include "runtime/devices/device.hpp"

namespace kiln::runtime {
namespace {

constexpr std::size_t kMostComparedInPairs = 12;
constexpr std::size_t kMostSortedInPlace = 64;

// The addresses of a buffer that is not empty.
struct Extent {
  u64 start;
  u64 end;
  Specialisation::BufferFacts* facts;

  void mark_overlapping() const {
    facts->exclusive = false;
    facts->exceeds_cache = false;
  }
};

// A radix sort, over just the bits in which the addresses differ. Sorting by comparison takes several times as long for
// each of 10,000 buffers as for each of 1,000, since the branch predictor no longer learns the order.
void sort_by_start(std::span<Extent> extents) {
  if (std::ranges::is_sorted(extents, {}, &Extent::start)) return;
  if (extents.size() <= kMostSortedInPlace) {
    std::ranges::sort(extents, {}, &Extent::start);
    return;
  }
  u64 differing = 0;
  for (const Extent& extent : extents) differing |= extent.start ^ extents.front().start;
  const auto room = std::make_unique_for_overwrite<Extent[]>(extents.size());  // NOLINT(*-avoid-c-arrays)
  std::span<Extent> from = extents;
  std::span<Extent> to(room.get(), extents.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(u64{0xff} << shift);
    std::array<u32, 256> places{};
    for (const Extent& extent : from) ++places[(extent.start >> shift) & 0xff];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Extent& extent : from) to[places[(extent.start >> shift) & 0xff]++] = extent;
    std::swap(from, to);
  }
  if (from.data() != extents.data()) std::ranges::copy(from, extents.begin());
}

// In the order of their starts, a buffer overlaps an earlier one if it starts before the furthest end so far, and a
// later one if the very next starts before its own end.
[[gnu::noinline]] void find_overlaps_by_sorting(std::span<Extent> extents) {
  sort_by_start(extents);
  u64 furthest = 0;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const Extent& extent = extents[index];
    if (extent.start < furthest || (index + 1 < extents.size() && extents[index + 1].start < extent.end))
      extent.mark_overlapping();
    furthest = std::max(furthest, extent.end);
  }
}

void find_overlaps_in_pairs(std::span<const Extent> extents) {
  for (std::size_t index = 1; index < extents.size(); ++index) {
    for (const Extent& earlier : extents.first(index)) {
      if (earlier.start >= extents[index].end || extents[index].start >= earlier.end) continue;
      earlier.mark_overlapping();
      extents[index].mark_overlapping();
    }
  }
}

}  // namespace

BufferFacts::BufferFacts(const Request& request) {
  const std::span<const Memory> buffers = request.buffers.span();
  if (buffers.empty()) return;
  detail::InlineVector<Extent, 64> extents;
  extents.reserve(buffers.size());
  facts_.reserve(buffers.size());  // The extents point into it.
  for (const Slot& slot : request.slots.span()) {
    if (slot.kind != Slot::Kind::buffer) continue;
    const Memory& memory = buffers[slot.value];
    const u64 start = address_of(memory);
    const u64 scalar_bytes = slot.type.scalar_bytes();
    const u64 bytes = memory.size * scalar_bytes;
    const u64 line_bytes = scalar_bytes * slot.type.lanes;
    // Only a power of two divides the allocation's alignment. For any other size, it would be the allocator's luck.
    const bool aligned = line_bytes <= Allocation::kAlignment && ((line_bytes | start) & (line_bytes - 1)) == 0;
    facts_.push_back({.exclusive = true,
                      .aligned = aligned,
                      .exceeds_cache = bytes > request.most_cached_bytes,
                      .fine_grained = memory.allocation->is_fine_grained});
    if (bytes != 0) extents.push_back({start, start + bytes, &facts_.span().back()});
  }
  buffers.size() <= kMostComparedInPairs ? find_overlaps_in_pairs(extents.span())
                                         : find_overlaps_by_sorting(extents.span());
}

bool has_large_buffers(const Request& request) {
  bool large = false;
  for (const Memory& memory : request.buffers.span()) large = large || memory.size > ir::kMaxNarrowLength;
  return large;
}

Specialisation specialise(const Request& request) {
  return support::translating_errors([&] {
    const BufferFacts facts(request);
    Specialisation specialisation{.large_buffers = has_large_buffers(request)};
    for (const Slot& slot : request.slots.span()) {
      if (slot.kind == Slot::Kind::buffer) specialisation.buffers.push_back(facts.of(slot));
    }
    return specialisation;
  });
}

}  // namespace kiln::runtime
