// Loads, stores and atomics at every kind of index, in and out of bounds, in every kind of array.
#include <gtest/gtest.h>

#include <algorithm>
#include <variant>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/numbers.hpp"

namespace kiln::conformance {
namespace {

using Index = std::variant<Val<i8>, Val<u8>, Val<i16>, Val<u16>, Val<i32>, Val<u32>, Val<i64>, Val<u64>>;

struct Pattern {
  const char* name;
  Index (*traced)(Val<u32> i, Val<u32> n, Val<u32> data);
  Wide (*plain)(u32 i, u32 n, u32 data);
};

// `Formula` takes the unit's position, the array's length and a number that the unit has loaded.
template <class Formula>
Pattern pattern(const char* name, Formula /*formula*/) {
  return {name,
          [](Val<u32> i, Val<u32> n, Val<u32> data) {
            const auto index = Formula{}(i, n, data);
            return Index(std::in_place_type<std::remove_const_t<decltype(index)>>, index);
          },
          [](u32 i, u32 n, u32 data) -> Wide { return Formula{}(i, n, data); }};
}

const std::vector<Pattern>& patterns() {
  static const std::vector<Pattern> all{
      pattern("dense", [](auto i, auto, auto) { return i; }),
      pattern("across the end", [](auto i, auto n, auto) { return n - 21 + i; }),
      pattern("stride 2", [](auto i, auto, auto) { return i * 2; }),
      pattern("stride 3", [](auto i, auto, auto) { return i * 3 + 2; }),
      pattern("stride 4", [](auto i, auto, auto) { return (i << 2) + 1; }),
      pattern("stride 17", [](auto i, auto, auto) { return i * 17; }),
      pattern("stride n / 16", [](auto i, auto n, auto) { return i * (n / 16); }),
      pattern("stride 2^30", [](auto i, auto, auto) { return i * 0x4000'0000U + 1; }),
      pattern("reversed", [](auto i, auto n, auto) { return n - 1 - i; }),
      pattern("reversed through zero", [](auto i, auto, auto) { return 21 - i; }),
      pattern("the last", [](auto, auto n, auto) { return n - 1; }),
      pattern("one past the last", [](auto, auto n, auto) { return n; }),
      pattern("i / 3", [](auto i, auto, auto) { return i / 3; }),
      pattern("i % 8", [](auto i, auto, auto) { return i % 8; }),
      pattern("(i + 40) % n", [](auto i, auto n, auto) { return (i + 40) % n; }),
      pattern("i ^ 1", [](auto i, auto, auto) { return i ^ 1; }),
      pattern("i | 1", [](auto i, auto, auto) { return i | 1; }),
      pattern("i - 1", [](auto i, auto, auto) { return i - 1; }),
      pattern("through 2^32", [](auto i, auto, auto) { return i + 0xffff'ffebU; }),
      pattern("2^30 + i", [](auto i, auto, auto) { return i + 0x4000'0000U; }),
      pattern("2^31 + i", [](auto i, auto, auto) { return i + 0x8000'0000U; }),
      pattern("a third of 2^32 + i", [](auto i, auto, auto) { return i + 0x5555'5550U; }),
      pattern("i32 from below zero", [](auto i, auto, auto) { return as<i32>(i) - 21; }),
      pattern("i32 negated", [](auto i, auto, auto) { return -as<i32>(i); }),
      pattern("u8 through 256", [](auto i, auto, auto) { return as<u8>(as<u8>(i) + 235); }),
      pattern("i8 through 128", [](auto i, auto, auto) { return as<i8>(as<i8>(i) + 107); }),
      pattern("u8 through 256, widened", [](auto i, auto, auto) { return as<u32>(as<u8>(i + 235)); }),
      pattern("u16 through 65536", [](auto i, auto, auto) { return as<u16>(i - 21); }),
      pattern("i16 from below zero", [](auto i, auto, auto) { return as<i16>(i - 21); }),
      pattern("u64", [](auto i, auto, auto) { return as<u64>(i) + 3; }),
      pattern("u64 through 2^32", [](auto i, auto, auto) { return as<u64>(i) + 0xffff'ffebU; }),
      pattern("u64 through 2^64", [](auto i, auto, auto) { return as<u64>(i) - 21; }),
      pattern("u32 through 2^32, widened", [](auto i, auto, auto) { return as<u64>(i - 21); }),
      pattern("i64 from below zero", [](auto i, auto, auto) { return as<i64>(i) - 21; }),
      pattern("i64 with high bits", [](auto i, auto, auto data) { return (as<i64>(data % 4) << 62) + as<i64>(i); }),
      pattern("loaded", [](auto, auto n, auto data) { return data % (n + 9); }),
      pattern("loaded, far away", [](auto, auto, auto data) { return data; }),
      pattern("loaded i8", [](auto, auto, auto data) { return as<i8>(data); }),
  };
  return all;
}

enum class Storage : u8 { buffer, slice, shared, local };

struct Scenario {
  Storage storage = Storage::buffer;
  Grid grid{CubeCount{2}, CubeDim{37}};
  std::vector<u32> lengths{300};  // Exactly one for a shared or local array.
  bool masked = false;            // Only some units take part.
  bool atomic = false;
};

constexpr u32 kGuard = 67;  // Elements on each side of the array, which nothing may read or write.
constexpr u32 kLineSize = 3;

template <class V>
constexpr u32 kLanes = std::is_arithmetic_v<V> ? 1 : kLineSize;

template <class Scratch, class V>
Scratch declare(u32 length) {
  if constexpr (kLanes<V> == 1) {
    return Scratch(length);
  } else {
    return Scratch(length, kLineSize);
  }
}

// Each unit loads from `source` into `seen` and stores its `value` in `target`, at the index of pattern `which`.
template <class V>
struct Accesses {
  const Scenario& scenario;
  Array<V> seen;
  Val<V> value;
  Val<u32> data;
  Val<u32> which;

  template <class Source, class Target>
  void run(Source& source, Target& target) const {
    const auto access = [&](const auto& index) {
      seen[absolute_pos()] = source[index];
      if constexpr (std::is_same_v<V, u32> && !std::is_same_v<Target, Local<V>>) {
        if (scenario.atomic) {
          atomic_max(target, index, value);
          return;
        }
      }
      target[index] = value;
    };
    for (u32 p = 0; p < patterns().size(); ++p) {
      const Val<bool> chosen = which == p;
      if_(scenario.masked ? chosen & (data % 3 != 0) : chosen,
          [&] { std::visit(access, patterns()[p].traced(absolute_pos(), source.len(), data)); });
    }
  }

  // Runs on copies. Writes out of bounds would land in a neighbour, so the source is also copied back.
  template <class Scratch>
  void run_on_copies(const Array<V>& source, const Array<V>& target, const Val<u32>& first, u32 step) const {
    const u32 length = scenario.lengths.front();
    auto source_copy = declare<Scratch, V>(length);
    auto target_copy = declare<Scratch, V>(length);
    for (const Val<u32> i : range(first, length, step)) {
      source_copy[i] = source[i];
      target_copy[i] = source[length];
    }
    sync_cube();
    run(source_copy, target_copy);
    sync_cube();
    for (const Val<u32> i : range(first, length, step)) {
      if_(differ(source_copy[i], source[i]), [&] { target[i] = source_copy[i]; });
      if_(differ(target_copy[i], source[length]), [&] { target[i] = target_copy[i]; });
    }
  }

  static Val<bool> differ(const Val<V>& a, const Val<V>& b) {
    if constexpr (kLanes<V> == 1) {
      return a != b;
    } else {
      return (a[0] != b[0]) | (a[1] != b[1]) | (a[2] != b[2]);
    }
  }
};

template <class V>
auto access_kernel(const Scenario& scenario) {
  return test_kernel([&](Array<V> source, Array<V> target, Array<V> seen, Array<const V> values, Array<const u32> data,
                         Val<u32> which) {
    const Accesses<V> accesses{scenario, seen, values[absolute_pos()], data[absolute_pos()], which};
    switch (scenario.storage) {
      case Storage::buffer: accesses.run(source, target); break;
      case Storage::slice: {
        Array<V> source_slice = source.slice(kGuard, source.len() - kGuard);
        Array<V> target_slice = target.slice(kGuard, target.len() - kGuard);
        accesses.run(source_slice, target_slice);
        break;
      }
      case Storage::shared:
        accesses.template run_on_copies<Shared<V>>(source, target, unit_pos(), scenario.grid.cube_units());
        break;
      case Storage::local: accesses.template run_on_copies<Local<V>>(source, target, 0, 1); break;
    }
  });
}

// The arrays of one launch, as small whole numbers that fit every type.
struct Contents {
  std::vector<u8> source;
  std::vector<u8> values;
  std::vector<u8> expected_seen;
  std::vector<u8> expected_target;
};

constexpr u8 kNotSeen = 127;

u32 loaded_by(u32 unit) { return static_cast<u32>(scramble(unit)); }

Contents contents_for(const Scenario& scenario, const Pattern& pattern, u32 length, u32 lanes) {
  const u64 padded = u64{length + 2 * kGuard} * lanes;
  Contents contents{.source = std::vector<u8>(padded), .expected_target = std::vector<u8>(padded)};
  for (u64 i = 0; i < padded; ++i) contents.source[i] = static_cast<u8>(1 + i % 113);
  for (u32 unit = 0; unit < scenario.grid.units(); ++unit) {
    const Wide index = pattern.plain(unit, length, loaded_by(unit));
    const bool active = !scenario.masked || loaded_by(unit) % 3 != 0;
    for (u32 lane = 0; lane < lanes; ++lane) {
      const u64 at = static_cast<u64>(index + kGuard) * lanes + lane;
      const u8 value = static_cast<u8>(1 + at % 101);  // Units that share an index store the same value.
      contents.values.push_back(value);
      contents.expected_seen.push_back(active ? 0 : kNotSeen);
      if (!active || index < 0 || index >= length) continue;
      contents.expected_seen.back() = contents.source[at];
      contents.expected_target[at] = value;
    }
  }
  return contents;
}

// Negative numbers have bits set throughout a wide type.
template <class T>
std::vector<T> as_elements(const std::vector<u8>& numbers) {
  std::vector<T> elements(numbers.size());
  std::ranges::transform(numbers, elements.begin(), [](u8 number) { return static_cast<T>(-number); });
  return elements;
}

template <class V>
void check(const Scenario& scenario) {
  using T = typename Lane<V>::Type;
  const auto kernel = access_kernel<V>(scenario);
  const auto upload = [](const std::vector<u8>& numbers) { return client().upload(as_elements<T>(numbers)); };
  const auto whole = [](const Buffer<T>& buffer) {
    if constexpr (kLanes<V> == 1) {
      return buffer;
    } else {
      return lines(buffer, kLineSize);
    }
  };
  const u32 guard = scenario.storage == Storage::slice ? 0 : kGuard * kLanes<V>;
  const auto inner = [&](const Buffer<T>& buffer) { return whole(buffer.slice(guard, buffer.size() - guard)); };
  std::vector<u32> data(scenario.grid.units());
  for (u32 unit = 0; unit < data.size(); ++unit) data[unit] = loaded_by(unit);

  for (const u32 length : scenario.lengths) {
    for (u32 which = 0; which < patterns().size(); ++which) {
      const Pattern& pattern = patterns()[which];
      const Contents contents = contents_for(scenario, pattern, length, kLanes<V>);
      const Buffer<T> target = client().zeros<T>(contents.source.size());
      const Buffer<T> seen = upload(std::vector<u8>(contents.values.size(), kNotSeen));
      kernel.launch(scenario.grid, inner(upload(contents.source)), inner(target), whole(seen),
                    whole(upload(contents.values)), client().upload(data), which);
      EXPECT_EQ(client().download(seen), as_elements<T>(contents.expected_seen))
          << "loads at " << pattern.name << " of " << length;
      EXPECT_EQ(client().download(target), as_elements<T>(contents.expected_target))
          << "stores at " << pattern.name << " of " << length;
    }
  }
}

const std::vector<u32> kLengths{1, 45, 300};
const Grid kWholePlanes{CubeCount{2}, CubeDim{64}};
const Grid kNarrowRows{CubeCount{2, 1}, CubeDim{8, 8}};

// A negative i16 is a valid u16 index of the longest.
TEST(BufferIndex, U32) { check<u32>({.grid = kWholePlanes, .lengths = {1, 45, 300, 66'000}}); }
TEST(BufferIndex, U32InNarrowRows) { check<u32>({.grid = kNarrowRows}); }
TEST(BufferIndex, U32Masked) { check<u32>({.lengths = kLengths, .masked = true}); }
TEST(BufferIndex, U8) { check<u8>({.lengths = kLengths}); }
TEST(BufferIndex, I16Masked) { check<i16>({.grid = kWholePlanes, .masked = true}); }
TEST(BufferIndex, I64) { check<i64>({.lengths = kLengths}); }
TEST(BufferIndex, Lines) { check<Line<u32>>({.lengths = kLengths}); }
TEST(BufferIndex, Atomic) { check<u32>({.lengths = kLengths, .atomic = true}); }

TEST(SliceIndex, U32) { check<u32>({.storage = Storage::slice, .lengths = kLengths}); }
TEST(SliceIndex, Atomic) { check<u32>({.storage = Storage::slice, .masked = true, .atomic = true}); }

TEST(SharedIndex, U32) { check<u32>({.storage = Storage::shared, .grid = kWholePlanes}); }
TEST(SharedIndex, U8Masked) { check<u8>({.storage = Storage::shared, .masked = true}); }
TEST(SharedIndex, Atomic) { check<u32>({.storage = Storage::shared, .lengths = {45}, .atomic = true}); }

TEST(LocalIndex, U32) { check<u32>({.storage = Storage::local, .lengths = {45}}); }
TEST(LocalIndex, SmallArrayOfI16Masked) { check<i16>({.storage = Storage::local, .lengths = {4}, .masked = true}); }

}  // namespace
}  // namespace kiln::conformance
