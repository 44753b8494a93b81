#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <utility>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/limits.hpp"
#include "ir/verifier/verifier.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

using Rows = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// Each row's statements start on line 19.
void check_statements(Rows rows) {
  constexpr std::string_view kResources =
      "@in = buffer const u32;@bytes = buffer u8;@lines = buffer f32x4;@floats = shared f32[4];@var = local u32[1];"
      "@n = scalar i32;@size = extent u64";
  constexpr std::string_view kValues =
      "%u: u32 = constant 1;%i: i32 = constant 1;%f: f32 = constant 1;%b: bool = constant true;"
      "%f4: f32x4 = constant 1;%b2: boolx2 = constant true;%byte: u8 = constant 1";
  for (const auto& [statements, message] : rows) {
    EXPECT_THAT(parse_error(kir(kResources, fmt::format("{};{};return", kValues, statements))), EndsWith(message));
  }
}

TEST(Verifier, NamesTheKirLineAndTheCppLine) {
  EXPECT_EQ(parse_error(kir("file 0 \"a.cpp\"", "%a: u32 = constant 1;  %b: u32 = sqrt %a at 0:12;return")),
            "k.kir:7:3: kernel \"k\": `sqrt` needs a float, not u32 (traced at a.cpp:12)");
}

TEST(Verifier, ChecksCountedLoopsAndCopies) {
  check_statements({
      {"for %k: f32 = %f below %f step %f {;continue;}", "`for` needs an integer, not f32"},
      {"for %k: u32 = %u below %i step %u {;continue;}",
       "a begin, an end and a step of one type, not u32, i32 and u32"},
      {"for %k: i32 = %u below %u step %u {;continue;}", "the counter is i32, but its bounds are u32"},
      {"for %k: u32 = %u toward %u step %u {;continue;}", "needs a signed counter to go `toward` its end, not u32"},
      {"for %k: u32 = %u below %k step %u {;continue;}", "is used before it is defined"},
      {"for %k: u32 = %u below %u step %u (%a: f32 = %f) {;continue %a;}", "and this has 1 argument and 0 results"},
      {"%r: u32 = for %k: u32 = %u below %u step %u (%a: f32 = %f) {;continue %a;}",
       "of the same type for each of its arguments, and this has 1 argument and 1 result"},
      {"for %k: u32 = %u below %u step %u {;continue %k;}", "has 0 arguments"},
      {"for %k: u32 = %u below %u step %u {;yield;}",
       "the body of a `for` must end in `continue`, `break` or `return`"},
      {"copy @var[%u], @floats[%u]", "needs an array of u32 to copy from, which @floats is not"},
      {"copy @var[%u], @in[%f]", "needs a scalar integer as its index, not f32"},
      {"copy @in[%u], @var[%u]", "read-only"},
  });
}

TEST(Verifier, ChecksEachDomain) {
  check_statements({
      {"%x: bool = add %b, %b", "`add` needs a number, not bool"},
      {"%x: f32 = rem %f, %f", "`rem` needs an integer, not f32"},
      {"%x: bool = is_nan %u", "`is_nan` needs a float, not u32"},
      {"%x: f32 = not %f", "`not` needs an integer or a bool, not f32"},
      {"%x: u32 = plane_all %u", "`plane_all` needs a bool, not u32"},
      {"%x: i32 = unit_pos", "`unit_pos` needs u32 or u64, not i32"},
      {"%x: u16 = length @in", "`length` needs u32 or u64, not u16"},
      {"%x: u8 = atomic_add @bytes[%u], %byte", "`atomic_add` needs a number of 32 or 64 bits, not u8"},
      {"%x: f32 = atomic_or @floats[%u], %f", "`atomic_or` needs an integer of 32 or 64 bits, not f32"},
      {"%x: u8 = bitcast %b", "`bitcast` needs a number, not bool"},
  });
}

TEST(Verifier, ChecksOperands) {
  check_statements({
      {"%x: u32 = add %u", "`add` takes 2 operands, not 1"},
      {"sync_cube %u", "`sync_cube` takes 0 operands, not 1"},
      {"%x: u32 = add %u, %i", "`add` needs u32 as operand 2, not i32"},
      {"%x: f32x4 = fma %f4, %f4, %f", "`fma` needs f32x4 as operand 3, not f32"},
      {"%x: f32 = select %u, %f, %f", "`select` needs bool as operand 1, not u32"},
      {"%x: f32x4 = select %b2, %f4, %f4", "`select` needs boolx4 as operand 1, not boolx2"},
      {"%x: f32 = select %b, %f, %u", "`select` needs f32 as operand 3, not u32"},
      {"%x: f32x4 = splat %f4", "`splat` needs a scalar, not the line f32x4"},
      {"%x: f32 = extract %f4, %i", "`extract` needs u32 as operand 2, not i32"},
      {"%x: f32x4 = insert %f4, %u, %u", "`insert` needs f32 as operand 3, not u32"},
      {"%x: f32 = plane_shuffle %f, %i", "`plane_shuffle` needs u32 as operand 2, not i32"},
      {"%x: u64 = plane_ballot %b2", "`plane_ballot` needs a scalar, not the line boolx2"},
      {"if %u {;}", "`if` needs bool as operand 1, not u32"},
  });
}

TEST(Verifier, ChecksResultTypes) {
  check_statements({
      {"%x: u32 = lt %u, %u", "`lt` gives bool, but is declared as u32"},
      {"%x: i32 = cast %f4", "`cast` gives i32x4, but is declared as i32"},
      {"%x: f64 = cast_in_range %f", "`cast_in_range` must give an integer, not f64"},
      {"%x: u64 = bitcast %f", "`bitcast` cannot turn f32 into u64: their widths differ"},
      {"%x: u32x2 = splat %f", "`splat` gives f32x2, but is declared as u32x2"},
      {"%x: u32 = read @n", "`read` gives i32, but is declared as u32"},
      {"%x: i64 = read @size", "`read` gives u64, but is declared as i64"},
      {"%x: u64 = plane_dim", "`plane_dim` gives u32, but is declared as u64"},
      {"%x: u32x2 = cube_pos x", "`cube_pos` needs a scalar, not the line u32x2"},
  });
}

TEST(Verifier, ChecksAccesses) {
  check_statements({
      {"%x: i32 = load @n[%u]", "`load` needs an array, but @n is declared `scalar`"},
      {"%x: u32 = length @size", "`length` needs an array, but @size is declared `extent`"},
      {"%x: u32 = read @in", "`read` needs a scalar or an extent, but @in is declared `buffer`"},
      {"%x: u32 = uniform_load @in[%u]", "`uniform_load` needs a shared array, but @in is declared `buffer`"},
      {"clear @floats", "`clear` needs a local array, but @floats is declared `shared`"},
      {"%x: u32 = atomic_add @var[%u], %u", "needs a buffer or a shared array, but @var is declared `local`"},
      {"store @in[%u], %u", "`store` writes to @in, which is read-only"},
      {"%x: u32 = atomic_max @in[%u], %u", "`atomic_max` writes to @in, which is read-only"},
      {"%x: f32x4 = atomic_add @lines[%u], %f4", "`atomic_add` needs a scalar, not the line f32x4"},
      {"store @lines[%u], %f", "`store` needs f32x4 as operand 2, not f32"},
      {"%x: u32 = load @in[%f]", "`load` needs a scalar integer as its index, not f32"},
      {"%x: u32 = load @in[%u] if %b2", "`load` needs bool as its guard, not boolx2"},
  });
}

TEST(Verifier, ChecksJumps) {
  check_statements({
      {"break", "`break` is not inside a `loop` or a `for`"},
      {"if %b {;continue;}", "`continue` is not inside a `loop` or a `for`"},
      {"yield", "`yield` ends only an arm of an `if`: the kernel's body must end in `return`"},
      {"if %b {;loop {;yield;};}", "an `if`: the body of a `loop` must end in `continue`, `break` or `return`"},
      {"loop {;}", "k.kir:19:1: kernel \"k\": the body of a `loop` must end in `continue`, `break` or `return`"},
      {"return", "k.kir:20:1: kernel \"k\": `return` follows `return`, which ends its region"},
      {"return %u", "`return` takes no values"},
      {"if %b {;yield %u;}", "`yield` gives 1 value, but the `if` at k.kir:19:1 has 0 results"},
      {"%x: u32 = if %b {;yield %u;} else {;yield %i;}", "gives i32, but result 1 of the `if` at k.kir:19:1 is u32"},
      {"%x: u32 = loop {;break;}", "`break` gives 0 values, but the `loop` at k.kir:19:1 has 1 result"},
      {"loop (%x: u32 = %i) {;break;}", "`loop` gives i32, but argument 1 of the `loop` at k.kir:19:1 is u32"},
      {"loop (%x: u32 = %u) {;loop {;continue %x;};break;}", "but the `loop` at k.kir:20:1 has 0 arguments"},
      {"%x: u32 = if %b {;return;} else {;yield %u;}", "no error"},
      {"loop {;%x: u32 = if %b {;break;} else {;continue;};return;}", "no error"},
  });
  EXPECT_THAT(parse_error(kir("", "sync_cube")), EndsWith("6:1: kernel \"k\": the kernel's body must end in `return`"));
}

TEST(Verifier, ChecksWhereValuesAreVisible) {
  check_statements({
      {"if %b {;%x: u32 = neg %u;};%y: u32 = add %u, %x",
       "k.kir:22:1: kernel \"k\": operand 2 of `add`, the `neg` at k.kir:20:1, is used outside the region that "
       "defines it"},
      {"if %b {;%x: u32 = neg %u;} else {;%y: u32 = neg %x;}", "is used outside the region that defines it"},
      {"loop (%x: u32 = %u) {;break;};%y: u32 = neg %x", "is used outside the region that defines it"},
      {"%x: u32 = neg %x", "operand 1 of `neg`, the `neg` at k.kir:19:1, is used before it is defined"},
      {"%x: u32 = loop {;break %x;}", "the `result` at k.kir:19:1, is used before it is defined"},
      {"loop (%x: u32 = %u, %y: u32 = %x) {;break;}", "the `argument` at k.kir:19:7, is used before it is defined"},
  });
}

TEST(Verifier, ChecksResources) {
  for (const auto& [declaration, message] : Rows{
           {"@s = shared const u32[4]", "@s is read-only, which only a buffer can be"},
           {"@s = scalar u32x2", "@s is a scalar parameter, so it cannot be the line u32x2"},
           {"@0 = extent u32", "@0 is an extent, so it must be u64, not u32"},
           {"@l = local u32x4[32769]", "@l takes 524304 bytes, and the limit for a local array is 524288"},
       }) {
    EXPECT_EQ(parse_error(kir(declaration, "return")), fmt::format("k.kir:4:1: kernel \"k\": {}", message));
  }
}

// Faults that only a builder or a pass can make.
TEST(Verifier, ChecksWhatTextCannotSay) {
  constexpr Id kCondition{0};
  constexpr Id kPosition{1};
  constexpr Id kLoad{2};
  constexpr Id kIf{3};
  constexpr Id kResult{8};
  const auto build = [&] {
    Function function;
    Builder out(function);
    const ResourceId array = out.declare({.space = Space::local, .type = kU32, .length = 1});
    out.boolean(true);
    out.access(Op::load, array, {out.position(Op::unit_pos, Axis::x)});
    const auto arm = [&] { return out.constant(kU32, 1); };
    out.if_else(kCondition, arm, arm);
    out.emit(Op::return_);
    return function;
  };
  ASSERT_EQ(error_of([&] { verify(build()); }), "no error");

  const std::initializer_list<std::pair<std::function<void(Function&)>, std::string_view>> rows{
      {[](Function& f) { f.cube_dim.y = 0; }, "the cube dim (1, 0, 1) has no units"},
      {[](Function& f) { f.resources[0].name = "a b"; }, "the resource name \"a b\" is not an identifier"},
      {[](Function& f) { f.resources[0].type.lanes = 65; }, "@0 holds u32x65, not a scalar or a line of 1 to 64"},
      {[](Function& f) { f.resources[0].length = 0; }, "@0 is an array of length 0"},
      {[](Function& f) { f.resources[0].space = Space::buffer; }, "@0 is a parameter, so it cannot have a fixed"},
      {[](Function& f) { f[kCondition].immediate = 2; }, "`constant` has the bits 0x2, which do not fit in bool"},
      {[](Function& f) { f[kCondition].type = kNone; }, "must be declared as a scalar or a line of 1 to 64 lanes"},
      {[](Function& f) { f[kCondition].op = Op::result; }, "`result` stands among a region's operations"},
      {[](Function& f) { f[kPosition].immediate = 4; }, "`unit_pos` has no axis 4"},
      {[](Function& f) { f[kLoad].immediate = 1; }, "`load` names resource 1, which is not declared"},
      {[](Function& f) { f[kLoad].operands.clear(); }, "`load` takes 1 operand and an optional guard, not 0"},
      {[](Function& f) { f[kLoad].operands[0] = Id::none; }, "a value does not exist"},
      {[](Function& f) { f[kLoad].results = f[kIf].results; }, "only `if`, `loop` and `for` can have results"},
      {[](Function& f) { f[kIf].type = kU32; }, "`if` gives no value, but is declared as u32"},
      {[](Function& f) { f[kIf].regions.pop_back(); }, "`if` takes 2 regions, not 1"},
      {[](Function& f) { f[kIf].regions[1] = RegionId::body; }, "a region is used twice"},
      {[](Function& f) { f[kIf].regions[1] = RegionId{9}; }, "a region does not exist"},
      {[](Function& f) { f[kResult].op = Op::argument; }, "`argument` is listed as one of the results"},
      {[](Function& f) { f.regions[0].nodes[1] = Id{0}; }, "`constant` is placed twice"},
      {[](Function& f) { f.regions[1].arguments = f[kIf].results; }, "only the body of a loop can have arguments"},
      {[](Function& f) { f.regions[1].nodes.pop_back(); }, "an arm of an `if` must end in `yield`, `continue`"},
      {[](Function& f) { f[f.regions[1].nodes[1]].operands[0] = f.regions[0].nodes[3]; }, "gives no value"},
  };
  for (const auto& [spoil, message] : rows) {
    Function function = build();
    spoil(function);
    EXPECT_THAT(error_of([&] { verify(function); }), HasSubstr(message));
  }
}

TEST(Verifier, ATracedValueOutsideItsRegionNamesBothCppLines) {
  Function function({.name = "k", .files = {"a.cpp"}});
  Builder out(function);
  out.enter(function[out.add_loop({})].regions[0]);
  out.set_location({.line = 10});
  const Id inner = out.constant(kU32, 1);
  out.emit(Op::break_);
  out.leave();
  out.set_location({.line = 20});
  out.emit(Op::neg, {inner});
  EXPECT_EQ(error_of([&] { verify(function); }),
            "a.cpp:20: kernel \"k\": operand 1 of `neg`, the `constant` at a.cpp:10, is used outside the region that "
            "defines it");
}

TEST(Verifier, HoldsTheLimitOnOperations) {
  Function function;
  Builder out(function);
  for (std::uint32_t count = 1; count < kMaxOperations; ++count) out.emit(Op::sync_plane);
  const Id last = out.emit(Op::return_);
  EXPECT_EQ(error_of([&] { verify(function); }), "no error");
  function[last].op = Op::sync_plane;
  out.emit(Op::return_);
  EXPECT_THAT(error_of([&] { verify(function); }), HasSubstr("more operations than the limit of 1000000"));
}

TEST(Verifier, HoldsTheLimitOnNesting) {
  const auto verdict = [](std::uint32_t depth) {
    Function function;
    Builder out(function);
    while (out.depth() < depth) {
      const Id loop = out.add_loop({});
      out.emit(Op::return_);
      out.enter(function[loop].regions[0]);
    }
    out.emit(Op::return_);
    return error_of([&] { verify(function); });
  };
  EXPECT_EQ(verdict(kMaxRegionDepth), "no error");
  EXPECT_THAT(verdict(kMaxRegionDepth + 1), HasSubstr("nested deeper than the limit of 256"));
  EXPECT_THAT(verdict(100'000), HasSubstr("nested deeper than the limit of 256"));
}

// Keeps a new row of the table from reaching the folder without a meaning.
TEST(Verifier, AcceptsOnlyElementwiseOperationsThatCanBeEvaluated) {
  for (const OpInfo& row : kOps) {
    if (!is_elementwise(row.op)) continue;
    int accepted = 0;
    for (auto scalar = static_cast<int>(Scalar::boolean); scalar <= static_cast<int>(Scalar::e5m2); ++scalar) {
      const Type type{static_cast<Scalar>(scalar)};
      Function function;
      Builder out(function);
      const Id id = out.emit(row.op, kI32, Ids(arity(row.op), out.constant(type, 1)));
      out.emit(Op::return_);
      if (error_of([&] { verify(function); }) != "no error") continue;
      ++accepted;
      const Type result = function[id].type;
      EXPECT_LE(evaluate(row.op, result.scalar, type.scalar, 1, 1, 1), result.all_ones()) << row.name;
    }
    EXPECT_GT(accepted, 0) << row.name;
  }
}

}  // namespace
}  // namespace kiln::ir
