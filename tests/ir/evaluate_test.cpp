#include <gmock/gmock.h>

#include <bit>
#include <cfenv>
#include <initializer_list>
#include <limits>

#include "ir/evaluate.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

using enum Scalar;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Bits kOnes = ~Bits{0};
constexpr Bits kTop = Bits{1} << 63;

Bits bits_of(Scalar type, double value) {
  return type == f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<Bits>(value);
}

struct Row {
  Op op;
  Scalar type;
  Bits expected;
  Bits a;
  Bits b = 0;
};

void check(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    const Scalar result = info(row.op).form == Form::compare ? boolean : row.type;
    EXPECT_EQ(evaluate(row.op, result, row.type, row.a, row.b), row.expected)
        << info(row.op).name << ' ' << to_string(Type{row.type}) << ' ' << row.a << ' ' << row.b;
  }
}

struct FloatRow {
  Op op;
  double expected;
  double a;
  double b = 0;
};

// For both float types, and to the bit but for which NaN.
void check_floats(std::initializer_list<FloatRow> rows) {
  for (const Scalar type : {f32, f64}) {
    for (const FloatRow& row : rows) {
      Bits bits = evaluate(row.op, type, type, bits_of(type, row.a), bits_of(type, row.b));
      if (evaluate(Op::is_nan, boolean, type, bits) != 0) bits = bits_of(type, kNan);
      EXPECT_EQ(bits, bits_of(type, row.expected)) << info(row.op).name << ' ' << row.a << ' ' << row.b;
    }
  }
}

TEST(Evaluate, IntegersWrapAtTheirOwnWidth) {
  check({{Op::add, u8, 44, 200, 100},
         {Op::add, i32, 0x80000000, 0x7FFFFFFF, 1},
         {Op::sub, u16, 0xFFFF, 0, 1},
         {Op::sub, i64, kTop - 1, kTop, 1},
         {Op::mul, u16, 1, 0xFFFF, 0xFFFF},
         {Op::mul, i8, 0xFA, 0xFE, 3},
         {Op::neg, i16, 0x8000, 0x8000},
         {Op::neg, u8, 0xFF, 1},
         {Op::abs, i8, 0x80, 0x80},
         {Op::abs, i64, kTop, kTop},
         {Op::abs, i16, 5, 0xFFFB},
         {Op::abs, u8, 0xFB, 0xFB}});
}

TEST(Evaluate, DivisionTruncatesAndNeverTraps) {
  check({{Op::div, i8, 0xFD, 0xF9, 2},
         {Op::rem, i8, 0xFF, 0xF9, 2},
         {Op::rem, i8, 1, 7, 0xFE},
         {Op::div, u8, 124, 0xF9, 2},
         {Op::div, i32, 7, 7, 0},
         {Op::rem, u64, 0, 7, 0},
         {Op::div, i32, 0x80000000, 0x80000000, 0xFFFFFFFF},
         {Op::div, i64, kTop, kTop, kOnes},
         {Op::rem, i64, 0, kTop, kOnes},
         {Op::div, i16, 0xFFFB, 5, 0xFFFF},
         {Op::div, u64, 0, 5, kOnes},
         {Op::rem, u32, 5, 5, 0xFFFFFFFF}});
}

TEST(Evaluate, TheSignDecidesOrderAndHighProducts) {
  check({{Op::lt, i8, 1, 0xFF, 0},
         {Op::lt, u8, 0, 0xFF, 0},
         {Op::lt, u32, 0, 4, 4},
         {Op::le, u32, 1, 4, 4},
         {Op::min, i16, 0xFFFF, 0xFFFF, 1},
         {Op::min, u16, 1, 0xFFFF, 1},
         {Op::max, i64, 1, kOnes, 1},
         {Op::max, u64, kOnes, kOnes, 1},
         {Op::mul_hi, u8, 0xFE, 0xFF, 0xFF},
         {Op::mul_hi, i8, 0, 0xFF, 0xFF},
         {Op::mul_hi, i32, 0xFFFFFFFF, 0xFFFFFFFF, 1},
         {Op::mul_hi, u64, kOnes - 1, kOnes, kOnes},
         {Op::mul_hi, i64, kTop >> 1, kTop, kTop}});
}

TEST(Evaluate, BitOperationsKnowTheWidth) {
  check({{Op::shl, u8, 2, 0x81, 9},
         {Op::shl, i32, 0x80000000, 1, 0xFFFFFFFF},
         {Op::shl, u64, 1, 1, 64},
         {Op::shr, i8, 0xC0, 0x80, 9},
         {Op::shr, u8, 0x40, 0x80, 9},
         {Op::shr, i64, kOnes, kTop, kOnes},
         {Op::leading_zeros, i16, 16, 0},
         {Op::leading_zeros, u8, 3, 0x10},
         {Op::trailing_zeros, u64, 64, 0},
         {Op::trailing_zeros, i8, 7, 0x80},
         {Op::popcount, i8, 8, 0xFF},
         {Op::reverse_bits, u16, 0xD000, 0x000B},
         {Op::reverse_bits, i64, kTop, 1},
         {Op::bit_not, u8, 0xF0, 0x0F},
         {Op::bit_and, i8, 0x08, 0x0C, 0x0A},
         {Op::bit_or, u16, 0x0E, 0x0C, 0x0A},
         {Op::bit_xor, i32, 0x06, 0x0C, 0x0A},
         {Op::bit_not, boolean, 0, 1},
         {Op::bit_and, boolean, 0, 1, 0},
         {Op::bit_or, boolean, 1, 0, 1},
         {Op::bit_xor, boolean, 0, 1, 1},
         {Op::ne, boolean, 1, 1, 0}});
}

TEST(Evaluate, NanComparesFalseExceptForInequality) {
  const Bits nan = bits_of(f32, kNan);
  check({{Op::eq, f32, 0, nan, nan},
         {Op::ne, f32, 1, nan, nan},
         {Op::lt, f32, 0, nan, 0},
         {Op::le, f32, 0, 0, nan},
         {Op::eq, f64, 1, kTop, 0}});
  EXPECT_EQ(evaluate(Op::is_inf, boolean, f64, bits_of(f64, -kInf)), 1);
  EXPECT_EQ(evaluate(Op::is_inf, boolean, f32, nan), 0);
  EXPECT_EQ(evaluate(Op::is_nan, boolean, f32, bits_of(f32, kInf)), 0);
}

TEST(Evaluate, FloatsKeepTheirSpecialCases) {
  check_floats({{Op::add, 5, 2, 3},         {Op::sub, -1, 2, 3},      {Op::mul, -0.0, -2, 0}, {Op::div, -kInf, 1, -0.0},
                {Op::min, 2, kNan, 2},      {Op::min, 2, 2, kNan},    {Op::max, 2, kNan, 2},  {Op::max, 2, 2, kNan},
                {Op::min, -0.0, 0.0, -0.0}, {Op::max, 3, 2, 3},       {Op::min, 2, 2, 3},     {Op::neg, -0.0, 0},
                {Op::abs, 0, -0.0},         {Op::sqrt, kNan, -1},     {Op::sqrt, 3, 9},       {Op::rsqrt, 0.5, 4},
                {Op::rsqrt, -kInf, -0.0},   {Op::floor, -2, -1.5},    {Op::ceil, -0.0, -0.5}, {Op::trunc, -1, -1.5},
                {Op::pow, -8, -2, 3},       {Op::pow, kNan, -2, 0.5}, {Op::pow, 1, kNan, 0},  {Op::tanh, -1, -1e30},
                {Op::erf, 1, 1e30},         {Op::exp, kInf, 1e30},    {Op::expm1, -1, -kInf}, {Op::log, -kInf, 0},
                {Op::log1p, -kInf, -1}});
  check({{Op::neg, f32, 0xFF800123, 0x7F800123}, {Op::abs, f32, 0x7F800123, 0xFF800123}});
}

TEST(Evaluate, F32FunctionsAreRoundedFromDouble) {
  const Bits half = bits_of(f32, 0.5);
  check({{Op::exp, f32, bits_of(f32, 1.6487212707001282), half},
         {Op::expm1, f32, bits_of(f32, 0.6487212707001282), half},
         {Op::log, f32, bits_of(f32, -0.6931471805599453), half},
         {Op::log1p, f32, bits_of(f32, 0.4054651081081644), half},
         {Op::sin, f32, bits_of(f32, 0.479425538604203), half},
         {Op::cos, f32, bits_of(f32, 0.8775825618903728), half},
         {Op::tan, f32, bits_of(f32, 0.5463024898437905), half},
         {Op::tanh, f32, bits_of(f32, 0.46211715726000974), half},
         {Op::erf, f32, bits_of(f32, 0.5204998778130465), half},
         {Op::atan2, f32, bits_of(f32, 2.677945044588987), half, bits_of(f32, -1)}});
}

TEST(Evaluate, FmaRoundsOnce) {
  const Bits a = bits_of(f32, 1 + 0x1p-12);
  EXPECT_EQ(evaluate(Op::fma, f32, f32, a, a, bits_of(f32, -1 - 0x1p-11)), bits_of(f32, 0x1p-24));
}

TEST(Evaluate, RoundTiesToEvenInEveryRoundingMode) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    check_floats({{Op::round, 0, 0.5},
                  {Op::round, -0.0, -0.5},
                  {Op::round, 2, 1.5},
                  {Op::round, -2, -2.5},
                  {Op::round, 3, 2.75},
                  {Op::round, 0, 0.5 - 0x1p-25},
                  {Op::round, 8388608, 8388607.5},
                  {Op::round, 8388609, 8388609},
                  {Op::round, kInf, kInf},
                  {Op::round, kNan, kNan}});
  }
}

TEST(Evaluate, FloatsSaturateToIntegers) {
  struct Cast {
    double from;
    Scalar to;
    Bits expected;
  };
  for (const Scalar from : {f32, f64}) {
    for (const Cast& row : std::initializer_list<Cast>{{kNan, i32, 0},
                                                       {-1.75, i8, 0xFF},
                                                       {-1.75, u32, 0},
                                                       {300, u8, 255},
                                                       {-40000, i16, 0x8000},
                                                       {0x1p31, i32, 0x7FFFFFFF},
                                                       {0x1p31 - 128, i32, 0x7FFFFF80},
                                                       {0x1p63, i64, kTop - 1},
                                                       {0x1p63, u64, kTop},
                                                       {0x1p64, u64, kOnes},
                                                       {-kInf, i64, kTop},
                                                       {kNan, boolean, 1},
                                                       {0.25, boolean, 1},
                                                       {-0.0, boolean, 0}}) {
      EXPECT_EQ(evaluate(Op::cast, row.to, from, bits_of(from, row.from)), row.expected) << row.from;
    }
  }
  EXPECT_EQ(evaluate(Op::cast_in_range, i16, f32, bits_of(f32, -2.5)), 0xFFFE);
}

TEST(Evaluate, CastsExtendBySourceSignAndRoundOnce) {
  EXPECT_EQ(evaluate(Op::cast, u64, i8, 0x80), kOnes - 127);
  EXPECT_EQ(evaluate(Op::cast, i64, u8, 0x80), 128);
  EXPECT_EQ(evaluate(Op::cast, i8, u32, 0x1FF), 0xFF);
  EXPECT_EQ(evaluate(Op::cast, boolean, u32, 0x100), 1);
  EXPECT_EQ(evaluate(Op::cast, f64, boolean, 1), bits_of(f64, 1));
  EXPECT_EQ(evaluate(Op::cast, f32, i16, 0xFFFE), bits_of(f32, -2));
  // By way of double, this would become a tie and round down.
  EXPECT_EQ(evaluate(Op::cast, f32, u64, kTop + (Bits{1} << 39) + 1), bits_of(f32, 0x1p63 + 0x1p40));
  EXPECT_EQ(evaluate(Op::cast, f32, f64, bits_of(f64, 1 + 0x1p-24)), bits_of(f32, 1));
  EXPECT_EQ(evaluate(Op::cast, f32, f64, bits_of(f64, 1e300)), bits_of(f32, kInf));
}

TEST(Evaluate, SelectAndBitcastKeepEveryBit) {
  EXPECT_EQ(evaluate(Op::select, f32, f32, 1, 0x7F800001, 5), 0x7F800001);
  EXPECT_EQ(evaluate(Op::select, u64, u64, 0, 5, kOnes), kOnes);
  EXPECT_EQ(evaluate(Op::bitcast, f32, i32, 0xFF800001), 0xFF800001);
}

TEST(Evaluate, AnOperationThatIsNotElementwiseIsAnInternalError) {
  EXPECT_THAT(error_of([] { evaluate(Op::load, u32, u32, 0); }),
              ::testing::HasSubstr("`load` of u32 cannot be evaluated"));
}

}  // namespace
}  // namespace kiln::ir
