#pragma once

#include <kiln/library/cube.hpp>

#include <limits>

// The kernels of a least-significant-digit radix sort. The keys are cut into chunks, one for each cube. A pass counts
// how often each digit occurs in each chunk, scans those counts to find where each chunk's keys of each digit belong,
// and then moves the keys there.
namespace kiln::library::detail {

inline constexpr u32 kDigitBits = 8;
inline constexpr u32 kDigits = 1U << kDigitBits;

template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 1, u8,
                       std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

// Maps a key to an unsigned integer that sorts in the same order. +0 and -0 are equal, and all NaNs are equal and
// greater than any number.
template <class Key, class Bits = BitsOf<Key>>
Val<Bits> ordered_bits(const Val<Key>& key) {
  constexpr Bits kSign = Bits{1} << ((8 * sizeof(Key)) - 1);
  if constexpr (std::is_unsigned_v<Key>) {
    return cast<Bits>(key);
  } else if constexpr (std::is_integral_v<Key>) {
    return bitcast<Bits>(key) ^ kSign;
  } else {
    static_assert(sizeof(Key) > 1, "kiln: a float of 8 bits is only stored and converted, so it cannot be a key");
    const auto infinity = std::bit_cast<Bits>(static_cast<Key>(std::numeric_limits<f32>::infinity()));
    const Val<Bits> bits = bitcast<Bits>(key);
    const Val<Bits> size = bits & (kSign - 1);
    return select(size > infinity, std::numeric_limits<Bits>::max(), select(bits >= kSign, kSign - size, kSign + size));
  }
}

struct Pass {
  Val<u32> shift;
  Val<u32> flip;  // XORed with each digit: all ones for a descending sort, and otherwise 0.
  Val<u32> chunk;

  template <class Key>
  [[nodiscard]] Val<u32> digit(const Val<Key>& key) const {
    return (cast<u32>(ordered_bits(key) >> cast<BitsOf<Key>>(shift)) & (kDigits - 1)) ^ flip;
  }

  [[nodiscard]] Val<u32> begin() const { return cube_pos() * chunk; }
  [[nodiscard]] Val<u32> end(Val<u32> length) const { return kiln::min(begin() + chunk, length); }

  // The counts are ordered by digit and then by chunk, so their exclusive scan gives each group's place in the output.
  [[nodiscard]] static Val<u32> count_index(Val<u32> digit) { return (digit * cube_count()) + cube_pos(); }
};

template <class T>
struct Move {
  Array<const T> from;
  Array<T> to;
};

template <class Body>
void for_each_digit(const Body& body) {
  for (const Val<u32> digit : range(unit_pos(), kDigits, cube_dim())) body(digit);
}

template <class Key>
void count_digits(Pass pass, Array<const Key> keys, Array<u32> counts) {
  const Shared<u32> own(kDigits);
  for_each_digit([&](Val<u32> digit) { own[digit] = 0; });
  sync_cube();
  for (const Val<u32> i : range(pass.begin() + unit_pos(), pass.end(keys.len()), cube_dim()).unroll(4)) {
    atomic_add(own, pass.digit<Key>(keys[i]), 1);
  }
  sync_cube();
  for_each_digit([&](Val<u32> digit) { counts[Pass::count_index(digit)] = own[digit]; });
}

// Moves a chunk's keys in order, in a cube of one unit, which needs no ranking.
template <class Key, class Value>
void move_one_by_one(Pass pass, Array<const u32> places, Move<Key> keys, std::optional<Move<Value>> values) {
  const Shared<u32> next(kDigits);
  for (const Val<u32> digit : range(kDigits)) next[digit] = places[Pass::count_index(digit)];
  for (const Val<u32> i : range(pass.begin(), pass.end(keys.from.len())).unroll(4)) {
    const Val<Key> key = keys.from[i];
    const Val<u32> place = next[pass.digit(key)]++;
    keys.to[place] = key;
    if (values) values->to[place] = values->from[i];
  }
}

struct SortTile {
  u32 plane;
  u32 planes;
  u32 items;  // How many keys each unit holds.
  u32 in_chunk = 1;

  [[nodiscard]] u32 units() const { return plane * planes; }
  [[nodiscard]] u32 size() const { return units() * items; }
  friend bool operator==(const SortTile&, const SortTile&) = default;
};

// Returns how many keys with the same digit precede this unit's key in its plane, including the keys of earlier calls.
// A ballot for each bit of the digit finds the *peers*: the units whose digit equals this one's. The plane's running
// counts start at `counts[first_count]`, and the last peer updates its digit's count.
template <class Mask>
Val<u32> rank_in_plane(Val<u32> digit, const Array<u32>& counts, Val<u32> first_count) {
  Var<Mask> peers = cast<Mask>(plane_ballot(true));
  for (u32 bit = 0; bit < kDigitBits; ++bit) {
    const Val<bool> is_set = (digit & (1U << bit)) != 0;
    const Val<Mask> votes = cast<Mask>(plane_ballot(is_set));
    peers &= select(is_set, votes, ~votes);
  }
  const Val<u32> peers_before = cast<u32>(popcount(peers & ((Val<Mask>(1) << cast<Mask>(unit_pos_plane())) - 1)));
  const Val<u32> rank = counts[first_count + digit] + peers_before;
  sync_plane();
  if_((peers >> cast<Mask>(unit_pos_plane())) == 1, [&] { counts[first_count + digit] = rank + 1; });  // The last peer.
  sync_plane();
  return rank;
}

// Moves a chunk's keys on a GPU. Each tile is first sorted by digit in shared memory, so that the writes to the output
// coalesce. The steps, which barriers separate, are:
//
// 1. Rank each key among the keys with the same digit in its plane.
// 2. Scan the planes' counts, to find where each plane's keys of each digit begin in the sorted tile.
// 3. Store each key at that position plus its rank.
// 4. Copy the sorted tile to the output, shifting each digit's keys to their place.
template <class Key, class Value>
void move_by_tiles(Pass pass, Comptime<SortTile> tile, Array<const u32> places, Move<Key> keys,
                   std::optional<Move<Value>> values) {
  const Shared<u32> counts(tile->planes * kDigits);  // Step 2 turns these into starting positions in the tile.
  const Shared<u32> shifts(kDigits);                 // Each digit's offset from the tile to the output.
  const Shared<Key> sorted_keys(tile->size());
  const Shared<Value> sorted_values(values ? tile->size() : 1);
  const u32 own_digits = kDigits / tile->units();
  const auto own_digit = [&](u32 index) { return (unit_pos() * own_digits) + index; };
  std::vector<Var<u32>> next;
  for (u32 index = 0; index < own_digits; ++index) next.emplace_back(places[Pass::count_index(own_digit(index))]);

  const Val<u32> end = pass.end(keys.from.len());
  // With one tile in a chunk, unrolling removes the loop. A loop that remains keeps its invariants in registers, which
  // leaves room for fewer cubes at a time.
  for (const Val<u32> number : range(tile->in_chunk).unroll(tile->in_chunk == 1 ? 2 : 1)) {
    const Val<u32> first = pass.begin() + (number * tile->size());
    if (tile->in_chunk > 1) break_if(first >= end);
    for (u32 done = 0; done < tile->planes * kDigits; done += tile->units()) counts[done + unit_pos()] = 0;
    const Val<u32> own_first = first + (plane_pos() * tile->items * tile->plane) + unit_pos_plane();
    const auto position = [&](u32 item) { return own_first + (item * tile->plane); };
    std::vector<Val<Key>> own;
    for (u32 item = 0; item < tile->items; ++item) own.push_back(keys.from[kiln::min(position(item), end - 1)]);
    sync_cube();

    // Positions past the end get the highest digit, so they sort to the end of the tile.
    const auto digit_of = [&](u32 item) { return select(position(item) < end, pass.digit(own[item]), kDigits - 1); };
    const auto rank = tile->plane <= 32 ? rank_in_plane<u32> : rank_in_plane<u64>;
    std::vector<Val<u32>> ranks;
    for (u32 item = 0; item < tile->items; ++item) ranks.push_back(rank(digit_of(item), counts, plane_pos() * kDigits));
    sync_cube();

    const auto count_of = [&](u32 index, u32 plane) { return counts[(plane * kDigits) + own_digit(index)]; };
    Var<u32> total = 0;
    for (u32 index = 0; index < own_digits; ++index) {
      for (u32 plane = 0; plane < tile->planes; ++plane) total += count_of(index, plane);
    }
    Var<u32> begin = cube_exclusive_scan(total, 0);
    for (u32 index = 0; index < own_digits; ++index) {
      const Val<u32> shift = shifts[own_digit(index)] = next[index] - begin;
      for (u32 plane = 0; plane < tile->planes; ++plane) {
        const Val<u32> count = count_of(index, plane);
        count_of(index, plane) = begin;
        begin += count;
      }
      next[index] = shift + begin;
    }
    sync_cube();

    for (u32 item = 0; item < tile->items; ++item) {
      const Val<u32> place = counts[(plane_pos() * kDigits) + digit_of(item)] + ranks[item];
      sorted_keys[place] = own[item];
      if (values) sorted_values[place] = values->from[kiln::min(position(item), end - 1)];
    }
    sync_cube();

    for (u32 done = 0; done < tile->size(); done += tile->units()) {
      const Val<u32> place = done + unit_pos();
      if_(first + place < end, [&] {
        const Val<Key> key = sorted_keys[place];
        const Val<u32> to = shifts[pass.digit(key)] + place;
        keys.to[to] = key;
        if (values) values->to[to] = sorted_values[place];
      });
    }
  }
}

}  // namespace kiln::library::detail
