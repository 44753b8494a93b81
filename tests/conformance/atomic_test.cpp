// Every atomic on every type, in buffers and in shared memory. Indices out of bounds are in index_test.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/numbers.hpp"

namespace kiln::conformance {
namespace {

enum class Atomic : u8 { add, sub, min, max, swap, bit_and, bit_or, bit_xor, compare_swap };
constexpr std::array kAtomicNames{"add", "sub", "min", "max", "swap", "and", "or", "xor", "compare_swap"};

template <class T, class Memory>
Val<T> apply(Atomic atomic, Memory& cells, const Val<u32>& index, const Val<T>& value, const Val<T>& expected) {
  if constexpr (std::is_integral_v<T>) {
    if (atomic == Atomic::bit_and) return atomic_and(cells, index, value);
    if (atomic == Atomic::bit_or) return atomic_or(cells, index, value);
    if (atomic == Atomic::bit_xor) return atomic_xor(cells, index, value);
    if (atomic == Atomic::compare_swap) return atomic_compare_swap(cells, index, expected, value);
  }
  if (atomic == Atomic::add) return atomic_add(cells, index, value);
  if (atomic == Atomic::sub) return atomic_sub(cells, index, value);
  if (atomic == Atomic::min) return atomic_min(cells, index, value);
  if (atomic == Atomic::max) return atomic_max(cells, index, value);
  return atomic_swap(cells, index, value);
}

Wide updated(Atomic atomic, Wide old, Wide value, Wide expected) {
  switch (atomic) {
    case Atomic::add: return old + value;
    case Atomic::sub: return old - value;
    case Atomic::min: return std::min(old, value);
    case Atomic::max: return std::max(old, value);
    case Atomic::bit_and: return old & value;
    case Atomic::bit_or: return old | value;
    case Atomic::bit_xor: return old ^ value;
    case Atomic::compare_swap: return old == expected ? value : old;
    default: return value;
  }
}

// The uses that a compiler may treat differently, for instance by combining a plane's updates into one.
struct Use {
  const char* name;
  u32 cells;  // Unit i updates cell i % cells.
  bool uniform_value = false;
  bool masked = false;
  bool ignores_result = false;
};

constexpr u32 kCubeUnits = 37;
constexpr std::array kUses{
    Use{.name = "one cell", .cells = 1},
    Use{.name = "one cell and value, masked", .cells = 1, .uniform_value = true, .masked = true},
    Use{.name = "one cell, masked, result unused", .cells = 1, .masked = true, .ignores_result = true},
    Use{.name = "three cells", .cells = 3},
    Use{.name = "a cell for each unit of a cube", .cells = kCubeUnits},
};

struct Row {
  Atomic atomic;
  Use use;
  u32 first_cell;
};

std::vector<Row> rows_for(ElementType type) {
  std::vector<Row> rows;
  u32 next_cell = 0;
  const Atomic last = type.is_float() ? Atomic::swap : Atomic::compare_swap;
  for (u8 i = 0; i <= static_cast<u8>(last); ++i) {
    const auto atomic = static_cast<Atomic>(i);
    for (const Use& use : kUses) {
      // Without the old values, only an update that commutes can be checked.
      if (use.ignores_result && (atomic == Atomic::swap || atomic == Atomic::compare_swap)) continue;
      rows.push_back({atomic, use, next_cell});
      next_cell += use.cells;
    }
  }
  return rows;
}

// One of eight numbers, so that a compare_swap often succeeds. An integer has both low and high bits.
Wide number(ElementType type, u64 seed) {
  const Wide small = Wide{scramble(seed) % 8} - 4;
  return type.is_float() ? small : type.wrap(small * ((Wide{1} << (type.width - 3)) + 5));
}

using Step = std::pair<Wide, Wide>;  // A cell's value before and after.

// Whether some order of the steps leads from `first` to `last`: that is, whether they form an Euler path.
bool is_a_history(Wide first, const std::vector<Step>& steps, Wide last) {
  std::map<Wide, int> arrivals{{first, 1}};
  --arrivals[last];
  for (const auto& [from, to] : steps) {
    --arrivals[from];
    ++arrivals[to];
  }
  std::set<Wide> reached{first};
  for (u64 known = 0; known != reached.size();) {
    known = reached.size();
    for (const auto& [from, to] : steps) {
      if (reached.contains(from)) reached.insert(to);
    }
  }
  return reached.size() == arrivals.size() &&
         std::ranges::all_of(arrivals, [](const auto& entry) { return entry.second == 0; });
}

// Operands and initial cells are `number(type, i)`.
void check_row(ElementType type, const Row& row, u32 units, const Wide* olds, const std::vector<Wide>& cells) {
  for (u32 cell = 0; cell < row.use.cells; ++cell) {
    const Wide initial = number(type, row.first_cell + cell);
    Wide folded = initial;
    std::vector<Step> steps;
    for (u32 i = cell; i < units; i += row.use.cells) {
      if (row.use.masked && i % 3 == 0) continue;
      const auto after = [&](Wide old) {
        return type.wrap(updated(row.atomic, old, number(type, row.use.uniform_value ? 1 : i), number(type, i + 1)));
      };
      folded = after(folded);
      steps.emplace_back(olds[i], after(olds[i]));
    }
    const Wide last = cells[row.first_cell + cell];
    ASSERT_TRUE(row.use.ignores_result ? last == folded : is_a_history(initial, steps, last))
        << "atomic_" << kAtomicNames.at(static_cast<u8>(row.atomic)) << " of " << type.name() << " on " << row.use.name
        << ": no order of the updates explains cell " << cell << " and its old values";
  }
}

template <class T, class Memory>
void trace_rows(const std::vector<Row>& rows, Memory& cells, const Array<const T>& operands, const Array<T>& olds) {
  const Val<u32> i = absolute_pos();
  for (u32 r = 0; r < rows.size(); ++r) {
    const Use& use = rows[r].use;
    if_(use.masked ? i % 3 != 0 : Val<bool>(true), [&] {
      const Val<u32> cell = use.cells == 1 ? Val<u32>(0) : use.cells == kCubeUnits ? unit_pos() : i % use.cells;
      const Val<T> value = operands[use.uniform_value ? Val<u32>(1) : i];
      const Val<T> old = apply<T>(rows[r].atomic, cells, rows[r].first_cell + cell, value, operands[i + 1]);
      if (!use.ignores_result) olds[r * cube_count() * cube_dim() + i] = old;
    });
  }
}

template <class T>
void check_atomics(bool in_shared_memory) {
  constexpr ElementType kType = kTypeOf<T>;
  const Grid grid{CubeCount{in_shared_memory ? 1U : 4U}, CubeDim{kCubeUnits}};
  const std::vector<Row> rows = rows_for(kType);
  const u32 cell_count = rows.back().first_cell + rows.back().use.cells;
  const auto numbers = [&](u32 count) {
    std::vector<T> result(count);
    for (u32 i = 0; i < count; ++i) result[i] = static_cast<T>(number(kType, i));
    return client().upload(result);
  };
  const auto download = [](const Buffer<T>& buffer) {
    const std::vector<T> values = client().download(buffer);
    return std::vector<Wide>(values.begin(), values.end());
  };

  const Buffer<T> cell_buffer = numbers(cell_count);
  const Buffer<T> old_buffer = client().zeros<T>(rows.size() * grid.units());
  test_kernel([&](Array<T> cells, Array<const T> operands, Array<T> olds) {
    if (!in_shared_memory) return trace_rows(rows, cells, operands, olds);
    Shared<T> copy(cell_count);
    for (const Val<u32> i : range(unit_pos(), cell_count, kCubeUnits)) copy[i] = cells[i];
    sync_cube();
    trace_rows(rows, copy, operands, olds);
    sync_cube();
    for (const Val<u32> i : range(unit_pos(), cell_count, kCubeUnits)) cells[i] = copy[i];
  }).launch(grid, cell_buffer, numbers(grid.units() + 1), old_buffer);

  const std::vector<Wide> cells = download(cell_buffer);
  const std::vector<Wide> olds = download(old_buffer);
  for (u64 r = 0; r < rows.size(); ++r) check_row(kType, rows[r], grid.units(), &olds[r * grid.units()], cells);
}

template <class T>
class Atomics : public testing::Test {};
using AtomicTypes = testing::Types<i32, u32, i64, u64, f32, f64>;
TYPED_TEST_SUITE(Atomics, AtomicTypes, );

TYPED_TEST(Atomics, InABuffer) { check_atomics<TypeParam>(false); }
TYPED_TEST(Atomics, InSharedMemory) { check_atomics<TypeParam>(true); }

// Buffers that are updated and never read, which a device may do in private copies.
template <class T>
class PrivateAtomics : public testing::Test {};
using TallyTypes = testing::Types<i32, u32, i64, u64>;
TYPED_TEST_SUITE(PrivateAtomics, TallyTypes, );

TYPED_TEST(PrivateAtomics, GetEveryUpdateInBoundsAndNoOther) {
  using T = TypeParam;
  const Grid grid{CubeCount{20}, CubeDim{kCubeUnits}};
  const auto value_of = [](u32 number) { return static_cast<T>((number + u64{1}) * 0x9E37'79B9'7F4A'7C15); };
  std::vector<T> values(grid.units());
  for (u32 unit = 0; unit < values.size(); ++unit) values[unit] = value_of(unit);
  const Buffer<T> inputs = client().upload(values);

  // The first goes to even cells and the second to odd ones.
  const std::vector<std::array<Atomic, 2>> pairs{{Atomic::add, Atomic::sub},       {Atomic::min, Atomic::min},
                                                 {Atomic::max, Atomic::max},       {Atomic::bit_and, Atomic::bit_and},
                                                 {Atomic::bit_or, Atomic::bit_or}, {Atomic::bit_xor, Atomic::bit_xor},
                                                 {Atomic::add, Atomic::max}};
  for (const std::array<Atomic, 2> pair : pairs) {
    const auto kernel = test_kernel([pair](Array<T> cells, Array<const T> in, Val<u32> reach) {
      const Val<u32> i = absolute_pos();
      apply<T>(pair[0], cells, (i * 13 % reach) * 2, in[i], in[i]);
      if_(i % 3 != 0, [&] { apply<T>(pair[1], cells, Val<u32>(1), in[i], in[i]); });
    });
    for (const u32 length : {1U, 5U, 64U, 2048U, 2049U, 4096U, 4097U}) {
      const u32 reach = (length / 2) + 2;
      std::vector<T> expected(length + 8);
      for (u32 cell = 0; cell < expected.size(); ++cell) expected[cell] = value_of(cell + 1000);
      const Buffer<T> cells = client().upload(expected);
      kernel.launch(grid, cells.slice(0, length), inputs, reach);
      const auto update = [&](Atomic atomic, u32 cell, T value) {
        if (cell < length) expected[cell] = static_cast<T>(updated(atomic, expected[cell], value, 0));
      };
      for (u32 i = 0; i < values.size(); ++i) {
        update(pair[0], (i * 13 % reach) * 2, values[i]);
        if (i % 3 != 0) update(pair[1], 1, values[i]);
      }
      EXPECT_EQ(client().download(cells), expected) << kAtomicNames[static_cast<u8>(pair[0])] << " in " << length;
    }
  }
}

TEST(AliasedPrivateAtomics, IsSeenThroughTheOtherParameter) {
  const Buffer<u32> cells = client().upload(std::vector<u32>{10, 20, 30, 40});
  const Buffer<u32> results = client().empty<u32>(4);
  test_kernel([](Array<u32> counts, Array<const u32> same, Array<u32> out) {
    atomic_add(counts, unit_pos(), 1);
    out[unit_pos()] = same[unit_pos()];
  }).launch({CubeCount{1}, CubeDim{4}}, cells, cells, results);
  EXPECT_EQ(client().download(results), (std::vector<u32>{11, 21, 31, 41}));
}

TEST(Contention, ManyCubesLoseNoUpdate) {
  const Grid grid{CubeCount{1500}, CubeDim{32}};
  const Buffer<u32> counters = client().zeros<u32>(2);
  const Buffer<f32> float_counter = client().zeros<f32>(1);
  const Buffer<u32> tickets = client().zeros<u32>(grid.units());
  test_kernel([](Array<u32> count, Array<f32> float_count, Array<u32> taken) {
    atomic_add(taken, atomic_add(count, 0, 1), 1);
    atomic_add(float_count, 0, 1.F);
    if_(unit_pos() < 3, [&] {
      Var<u32> guess = atomic_add(count, 1, 0);
      Var<bool> done = false;
      while_([&] { return !done; },
             [&] {
               const Val<u32> found = atomic_compare_swap(count, 1, guess, guess + 1);
               done = found == guess;
               guess = found;
             });
    });
  }).launch(grid, counters, float_counter, tickets);
  EXPECT_EQ(client().download(counters), (std::vector<u32>{grid.units(), 3 * grid.cubes()}));
  EXPECT_EQ(client().download(float_counter)[0], static_cast<f32>(grid.units()));
  EXPECT_EQ(client().download(tickets), std::vector<u32>(grid.units(), 1));
}

TEST(FloatAtomics, MinAndMaxPassOverNan) {
  constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();
  const Buffer<f32> cells = client().upload(std::vector<f32>{kNan, 5, kNan, -5});
  test_kernel([](Array<f32> out, Array<const f32> in) {
    for (const u32 cell : {0U, 1U}) atomic_min(out, cell, in[unit_pos()]);
    for (const u32 cell : {2U, 3U}) atomic_max(out, cell, in[unit_pos()]);
  }).launch({CubeCount{1}, CubeDim{5}}, cells, client().upload(std::vector<f32>{kNan, -2, kNan, 3, kNan}));
  EXPECT_EQ(client().download(cells), (std::vector<f32>{-2, -2, 3, 3}));
}

TEST(FloatAtomics, SumsKeepSubnormalsWhereArithmeticDoes) {
  constexpr f32 kTiny = 0x1p-140F;
  constexpr u32 kUnits = 64;
  // A subnormal sum, a subnormal that meets zeros, one that is left by cancelling, and one that is rounded away.
  const std::vector<f32> start{0, kTiny, 0x1p-120F + kTiny, kTiny};
  const std::vector<f32> terms{kTiny, 0, -0x1p-126F, 0x1p-100F};
  const Buffer<f32> sums = client().upload(start);
  const Buffer<f32> before = client().upload(start);
  test_kernel([](Array<f32> out, Array<f32> seen, Array<const f32> in) {
    for (u32 cell = 0; cell < 4; ++cell) {
      const Val<f32> old = atomic_add(out, cell, in[cell]);
      if (cell == 1) atomic_min(seen, cell, old);
    }
  }).launch({CubeCount{1}, CubeDim{kUnits}}, sums, before, client().upload(terms));
  const std::vector<f32> got = client().download(sums);
  EXPECT_EQ(got[3], kUnits * 0x1p-100F);
  if (client().properties().flushes_subnormals) return;
  EXPECT_EQ(std::vector(got.begin(), got.begin() + 3), (std::vector<f32>{kUnits * kTiny, kTiny, kTiny}));
  EXPECT_EQ(client().download(before), start);
}

TEST(AtomicResults, AreZeroOutOfBoundsAndNeverMerged) {
  const Buffer<u32> cells = client().upload(std::vector<u32>{10, 20, 30, 40});
  const Buffer<u32> results = client().empty<u32>(4);
  test_kernel([](Array<u32> counts, Array<u32> out) {
    const Val<u32> i = unit_pos();
    const Val<u32> before = counts[i];
    const Val<u32> first = atomic_add(counts, i, 1);
    const Val<u32> second = atomic_add(counts, i, 1);
    out[i] = ((before * 100 + first) * 100 + second) * 100 + counts[i];
  }).launch({CubeCount{1}, CubeDim{4}}, cells.slice(0, 2), results);
  EXPECT_EQ(client().download(results), (std::vector<u32>{10'10'11'12, 20'20'21'22, 0, 0}));
  EXPECT_EQ(client().download(cells), (std::vector<u32>{12, 22, 30, 40}));
}

}  // namespace
}  // namespace kiln::conformance
