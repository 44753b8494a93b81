// Every operation on every integer type, and on bool.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/elementwise.hpp"

namespace kiln::conformance {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

struct Integers {
  ElementType type;
  Wide a;
  Wide b;
  Wide c;

  [[nodiscard]] u64 bits() const { return type.from_integer(a); }
  [[nodiscard]] int shift() const { return static_cast<int>(b & (type.width - 1)); }
  [[nodiscard]] Wide product() const { return static_cast<Wide>(static_cast<UnsignedWide>(a) * b); }
};

Wide reversed(const Integers& x) {
  Wide result = 0;
  for (int bit = 0; bit < x.type.width; ++bit) result = result * 2 + ((x.a >> bit) & 1);
  return result;
}

Wide saturated(ElementType type, Wide exact) { return std::clamp(exact, type.lowest(), type.highest()); }

Wide packed_products(const Integers& x) {
  const ElementType byte{x.type.kind, 8};
  Wide sum = x.c;
  for (int shift = 0; shift < 32; shift += 8) sum += byte.wrap(x.a >> shift) * byte.wrap(x.b >> shift);
  return sum;
}

// Results are exact here, and wrapped to their type afterwards.
u64 reference(std::string_view name, ElementType type, ElementType result, const Case& operands) {
  using X = const Integers&;
  static const std::map<std::string_view, Wide (*)(X)> rules{
      {"-a", [](X x) { return -x.a; }},
      {"~a", [](X x) { return ~x.a; }},
      {"!a", [](X x) { return 1 - x.a; }},
      {"abs", [](X x) { return std::max(x.a, -x.a); }},
      {"popcount", [](X x) -> Wide { return std::popcount(x.bits()); }},
      {"leading_zeros", [](X x) -> Wide { return std::countl_zero(x.bits()) - (64 - x.type.width); }},
      {"trailing_zeros", [](X x) -> Wide { return std::min(std::countr_zero(x.bits()), x.type.width); }},
      {"reverse_bits", reversed},
      {"a / a", [](X x) -> Wide { return x.a != 0; }},
      {"a + 1 > a", [](X x) -> Wide { return x.a != x.type.highest(); }},
      {"a * 2 / 2", [](X x) { return x.type.wrap(x.a * 2) / 2; }},
      {"a << 3 >> 3", [](X x) { return x.type.wrap(x.a * 8) >> 3; }},
      {"a << 7 << width - 7", [](X) -> Wide { return 0; }},
      {"abs(a) < 0", [](X x) -> Wide { return x.type.is_signed() && x.a == x.type.lowest(); }},
      {"cast<i64>(a + 100)", [](X x) { return x.type.wrap(x.a + 100); }},
      {"a + b", [](X x) { return x.a + x.b; }},
      {"a - b", [](X x) { return x.a - x.b; }},
      {"a * b", [](X x) { return x.product(); }},
      {"a / b", [](X x) { return x.b == 0 ? x.a : x.a / x.b; }},
      {"a % b", [](X x) { return x.b == 0 ? 0 : x.a % x.b; }},
      {"mul_hi", [](X x) { return x.product() >> x.type.width; }},
      {"saturating_add", [](X x) { return saturated(x.type, x.a + x.b); }},
      {"saturating_sub", [](X x) { return saturated(x.type, x.a - x.b); }},
      {"saturating_mul",
       [](X x) { return !x.type.is_signed() && x.product() < 0 ? x.type.highest() : saturated(x.type, x.product()); }},
      {"saturating_cast<i16>", [](X x) { return saturated(kTypeOf<i16>, x.a); }},
      {"saturating_cast<u32>", [](X x) { return saturated(kTypeOf<u32>, x.a); }},
      {"packed_dot", packed_products},
      {"min", [](X x) { return std::min(x.a, x.b); }},
      {"max", [](X x) { return std::max(x.a, x.b); }},
      {"clamp", [](X x) { return std::clamp(x.c, std::min(x.a, x.b), std::max(x.a, x.b)); }},
      {"a & b", [](X x) { return x.a & x.b; }},
      {"a | b", [](X x) { return x.a | x.b; }},
      {"a ^ b", [](X x) { return x.a ^ x.b; }},
      {"a << b", [](X x) -> Wide { return x.bits() << x.shift(); }},
      {"a >> b", [](X x) { return x.a >> x.shift(); }},
      {"a == b", [](X x) -> Wide { return x.a == x.b; }},
      {"a != b", [](X x) -> Wide { return x.a != x.b; }},
      {"a < b", [](X x) -> Wide { return x.a < x.b; }},
      {"a <= b", [](X x) -> Wide { return x.a <= x.b; }},
      {"a > b", [](X x) -> Wide { return x.a > x.b; }},
      {"a >= b", [](X x) -> Wide { return x.a >= x.b; }},
      {"select(c != 0, a, b)", [](X x) { return x.c != 0 ? x.a : x.b; }},
      {"select(a, b, c)", [](X x) { return x.a != 0 ? x.b : x.c; }},
      {"(a + b) >> 1", [](X x) { return x.type.wrap(x.a + x.b) >> 1; }},
  };
  const Integers integers{type, type.integer(operands.a), type.integer(operands.b), type.integer(operands.c)};
  return result.from_integer(rules.at(name)(integers));
}

template <class T, class Word>
void unary_operations(const Rows<Word>& row) {
  const auto a = from_bits<T>(row.a);
  row("-a", -a);
  row("~a", ~a);
  row("abs", abs(a));
  row("popcount", popcount(a));
  row("leading_zeros", leading_zeros(a));
  row("trailing_zeros", trailing_zeros(a));
  row("reverse_bits", reverse_bits(a));
  add_casts(row, a);
  row("cast", cast<f16>(a));
  row("cast", cast<bf16>(a));
  row("cast", cast<e4m3>(a));
  row("saturating_cast<i16>", saturating_cast<i16>(a));
  row("saturating_cast<u32>", saturating_cast<u32>(a));
  row("bitcast", bitcast<std::make_signed_t<T>>(a));
  row("bitcast", bitcast<UnsignedOf<T>>(a));

  // Each of these changes if overflow or division by zero is taken to be undefined, or a narrow type is promoted.
  row("a / a", a / a);
  row("a + 1 > a", a + 1 > a);
  row("a * 2 / 2", a * 2 / 2);
  row("a << 3 >> 3", a << 3 >> 3);
  row("a << 7 << width - 7", a << 7 << static_cast<T>(8 * sizeof(T) - 7));
  row("abs(a) < 0", abs(a) < 0);
  row("cast<i64>(a + 100)", cast<i64>(a + 100));
}

template <class T, class Word>
void binary_operations(const Rows<Word>& row) {
  const auto [a, b, c] = row.template operands<T>();
  row("a + b", a + b);
  row("a - b", a - b);
  row("a * b", a * b);
  row("a / b", a / b);
  row("a % b", a % b);
  row("mul_hi", mul_hi(a, b));
  row("saturating_add", saturating_add(a, b));
  row("saturating_sub", saturating_sub(a, b));
  row("saturating_mul", saturating_mul(a, b));
  if constexpr (sizeof(T) == 4) row("packed_dot", packed_dot(a, b, c));
  row("min", min(a, b));
  row("max", max(a, b));
  row("clamp", clamp(c, min(a, b), max(a, b)));
  row("a & b", a & b);
  row("a | b", a | b);
  row("a ^ b", a ^ b);
  row("a << b", a << b);
  row("a >> b", a >> b);
  add_comparisons(row, a, b);
  row("select(c != 0, a, b)", select(c != 0, a, b));
  row("(a + b) >> 1", (a + b) >> 1);
}

std::vector<u64> wrapped(ElementType type, std::initializer_list<Wide> values) {
  std::vector<u64> bits;
  for (const Wide value : values) bits.push_back(type.from_integer(value));
  return bits;
}

Wide top_bit(ElementType type) { return Wide{1} << (type.width - 1); }

Table unary_table(Table table) {
  const ElementType type = table.type;
  const Wide top = top_bit(type);
  // 2^24 + 1, 2^24 + 3 and 2^53 + 1 are ties for a float. The next two round wrongly to f32 by way of f64,
  // and the last two to bf16 by way of f32.
  std::vector<u64> values =
      wrapped(type, {0, 1, -1, 2, -100, 128, 256, top, top - 1, top + 1, top / 2, (1 << 24) + 1, (1 << 24) + 3,
                     (Wide{1} << 53) + 1, (Wide{1} << 60) + (Wide{1} << 36) + 1, top + (top >> 24) + 1,
                     (1 << 30) + (1 << 22) + 1, -(Wide{3} << 52) - (Wide{1} << 60) + 1});
  table.folded = each_of(values);
  for (int bit = 0; bit < type.width; ++bit) {
    values.push_back(u64{1} << bit);
    values.push_back(type.from_integer(scramble(bit)) >> bit);
    values.push_back(type.from_integer(scramble(bit + 64)));
  }
  table.cases = each_of(values);
  return table;
}

Table binary_table(Table table) {
  const ElementType type = table.type;
  const Wide top = top_bit(type);
  const int width = type.width;
  table.cases = pairs_of(wrapped(type, {0, 1, -1, 2, 3, 7, -7, width - 1, width, width + 3, top, top - 1, top + 1,
                                        scramble(1), scramble(2), scramble(3) >> (64 - width / 2)}));
  table.folded = pairs_of(wrapped(type, {0, -1, -7, width + 3, top}));
  table.constants = wrapped(type, {0, 1, -1, width, width + 3, top});
  return table;
}

template <class T>
class Integer : public testing::Test {};
using IntegerTypes = testing::Types<i8, i16, i32, i64, u8, u16, u32, u64>;
TYPED_TEST_SUITE(Integer, IntegerTypes, );

TYPED_TEST(Integer, UnaryOperationsAndCasts) {
  using T = TypeParam;
  check_every_way(unary_table({kTypeOf<T>, unary_operations<T>, unary_operations<T>, reference}));
}

TYPED_TEST(Integer, BinaryOperations) {
  using T = TypeParam;
  check_every_way(binary_table({kTypeOf<T>, binary_operations<T>, binary_operations<T>, reference}));
}

template <class T>
void check_sign_of_negation() {
  constexpr T kLeast = std::numeric_limits<T>::min();
  const Buffer<T> data = client().upload(std::vector<T>{kLeast, -1, 0, 1});
  test_kernel([](Array<T> numbers) {
    numbers[unit_pos()] = -numbers[unit_pos()] >> std::numeric_limits<T>::digits;
  }).launch({CubeCount{1}, CubeDim{4}}, data);
  EXPECT_EQ(client().download(data), (std::vector<T>{-1, 0, 0, -1}));
}

TEST(Bits, TheLeastIntegerStaysNegativeWhenNegated) {
  check_sign_of_negation<i8>();
  check_sign_of_negation<i32>();
  check_sign_of_negation<i64>();
}

// One constant has one use, so that it is read from memory by the instruction itself.
template <class T, bool kKeepsFirst>
void check_merge_of_bits() {
  static constexpr T kMask = 1234567;
  const auto kernel = test_kernel([](Array<T> data) {
    const Val<T> x = data[unit_pos()];
    const Val<T> y = data[unit_pos() + 32];
    data[unit_pos()] = select(x < y, (x & kMask) | (y & ~kMask), kKeepsFirst ? x : y);
  });
  std::vector<T> numbers;
  for (u64 index = 0; index < 64; ++index) numbers.push_back(static_cast<T>(scramble(index)));
  const Buffer<T> data = client().upload(numbers);
  kernel.launch({CubeCount{1}, CubeDim{32}}, data);
  for (std::size_t index = 0; index < 32; ++index) {
    const T x = numbers[index];
    const T y = numbers[index + 32];
    numbers[index] = x < y ? (x & kMask) | (y & ~kMask) : kKeepsFirst ? x : y;
  }
  EXPECT_EQ(client().download(data), numbers);
}

TEST(Bits, MergeUnderACondition) {
  check_merge_of_bits<u32, true>();
  check_merge_of_bits<u32, false>();
  check_merge_of_bits<u64, true>();
  check_merge_of_bits<u64, false>();
}

template <class Word>
void bool_operations(const Rows<Word>& row) {
  const auto [a, b, c] = row.template operands<bool>();
  row("!a", !a);
  row("a & b", a & b);
  row("a | b", a | b);
  row("a ^ b", a ^ b);
  row("a == b", a == b);
  row("a != b", a != b);
  row("select(a, b, c)", select(a, b, c));
  add_casts(row, a);
}

TEST(Bool, OperationsAndCasts) {
  std::vector<Case> cases;
  for (u64 i = 0; i < 8; ++i) cases.push_back({i & 1, (i >> 1) & 1, i >> 2});
  check_every_way({kTypeOf<bool>, bool_operations, bool_operations, reference, cases, cases, {0, 1}});
}

}  // namespace
}  // namespace kiln::conformance
