// Mistakes that only show while a kernel is traced.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <optional>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

auto names_line(int line) { return HasSubstr("trace_errors_test.cpp:" + std::to_string(line)); }

// Also checks that the client works afterwards.
std::string error_in(void (*function)(Array<u32>)) {
  const Client client = Client::open("interp");
  const Buffer<u32> buffer = client.zeros<u32>(2);
  std::string message = error_of([&] { Kernel{"k", function}.launch(client, {1}, {64}, buffer); });
  Kernel{"fine", [](Array<u32> out) { out[1] = 7; }}.launch(client, {1}, {1}, buffer);
  EXPECT_THAT(client.download(buffer), ElementsAre(0, 7));
  return message;
}

TEST(TraceErrors, ADivergentBarrierNamesItsLineAndTheBranchs) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) {
    if_(unit_pos() < 3, [&] {
      out[0] = 1;
      sync_cube();
    });
  };
  EXPECT_THAT(error_in(kernel), AllOf(names_line(kLine + 2), names_line(kLine + 4), HasSubstr("sync_cube")));
}

TEST(TraceErrors, EveryWayOfDivergingIsFound) {
  EXPECT_THAT(error_in([](Array<u32>) {
                return_if(unit_pos() == 1);
                sync_cube();
              }),
              HasSubstr("sync_cube"));
  EXPECT_THAT(error_in([](Array<u32>) {
                for ([[maybe_unused]] Val<u32> i : range(unit_pos())) sync_cube();
              }),
              HasSubstr("sync_cube"));
  EXPECT_THAT(error_in([](Array<u32> out) { if_(out[0]++ == 0, [] { sync_cube(); }); }), HasSubstr("sync_cube"));
  EXPECT_THAT(error_in([](Array<u32>) { if_(plane_pos() == 0, [] { sync_cube(); }); }), HasSubstr("sync_cube"));
  EXPECT_THAT(error_in([](Array<u32> out) { if_(unit_pos() == 0, [&] { out[0] = plane_sum(unit_pos()); }); }),
              HasSubstr("plane_sum"));
}

TEST(TraceErrors, AValueOutsideItsRegionNamesBothLines) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) {
    std::optional<Val<u32>> escaped;
    if_(unit_pos() == 0, [&] { escaped.emplace(out[0] + 1); });
    out[1] = *escaped;
  };
  EXPECT_THAT(error_in(kernel), AllOf(names_line(kLine + 3), names_line(kLine + 4), HasSubstr("outside")));
}

TEST(TraceErrors, AConstantOutsideItsRegion) {
  EXPECT_THAT(error_in([](Array<u32> out) {
                out[0] = 5;  // The same constant is visible out here, which must make no difference.
                std::optional<Val<u32>> chosen;
                if_(unit_pos() == 0, [&] { chosen.emplace(5); });
                out[1] = *chosen;
              }),
              HasSubstr("a constant is used outside"));
  EXPECT_THAT(error_in([](Array<u32> out) {
                std::vector<Val<u32>> found;
                for ([[maybe_unused]] Val<u32> i : range(out[0])) found.emplace_back(1);
                out[1] = found[0];
              }),
              HasSubstr("a constant is used outside"));
}

TEST(TraceErrors, AnArmThatCapturesAndRecordsNothing) {
  constexpr int kLine = __LINE__;
  const std::string guard = error_in([](Array<u32>) { if_(unit_pos() > 3, [&] { return; }); });  // NOLINT
  const auto cure = HasSubstr("use return_if");
  EXPECT_THAT(guard, AllOf(names_line(kLine + 1), cure));
  EXPECT_THAT(error_in([](Array<u32> out) { if_(unit_pos() > 3, [&] { out[0] = 1; }).else_([] {}); }), cure);
  EXPECT_THAT(error_in([](Array<u32>) { switch_(unit_pos()).case_(1, [] {}); }), cure);
  EXPECT_THAT(error_in([](Array<u32>) { switch_(unit_pos()).default_(+[] {}); }), cure);

  const Client client = Client::open("interp");
  const auto meant = [] { if_(unit_pos() > 3, do_nothing).else_([] { assert_(false); }); };
  EXPECT_EQ(error_of([&] { Kernel{"k", meant, {.assertions = false}}.launch(client, {1}, {1}); }), "no error");
}

TEST(TraceErrors, AHostNumberThatWouldChangeItsValue) {
  const auto expect_refused = [](std::string_view words, void (*kernel)(Array<u32>)) {
    EXPECT_THAT(error_in(kernel), AllOf(HasSubstr(words), HasSubstr("trace_errors_test.cpp:")));
  };
  expect_refused("65535 does not fit in i16", [](Array<u32> a) { clamp(cast<i16>(a[0]), 0, 65535); });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { a[0] = cast<u32>(a[1] > -1); });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { a[0] = -1; });
  expect_refused("-2 does not fit in u32", [](Array<u32> a) { a[0] /= -2; });
  expect_refused("-8 does not fit in u32", [](Array<u32> a) { a[0] = -8 >> a[1]; });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { select(a[0] > 0, a[0], -1); });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { atomic_max(a, 0, -1); });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { switch_(a[0]).case_(-1, do_nothing); });
  expect_refused("-1 does not fit in u32", [](Array<u32> a) { a[0] = min(-1, 5U); });
  expect_refused("200 does not fit in i8", [](Array<u32>) { const Var<i8> small = 200; });
  expect_refused("200 does not fit in i8", [](Array<u32> a) { saturating_add(cast<i8>(a[0]), 200); });
  expect_refused("70000 does not fit in f16", [](Array<u32> a) { cast<f16>(a[0]) / 70000; });
  expect_refused("-1000000000 does not fit in f16", [](Array<u32> a) { cast<f16>(a[0]) + -1e9F; });
  expect_refused("1e+300 does not fit in f32", [](Array<u32> a) { cast<f32>(a[0]) * 1e300; });
  expect_refused("500 does not fit in e4m3", [](Array<u32>) { const Val<e4m3> tiny = 500; });
  expect_refused("300 does not fit in u8", [](Array<u32>) { ConstantTable<u8>(std::vector{1, 300}); });
  expect_refused("1.5 does not fit in u8", [](Array<u32>) { ConstantTable<u8>(std::vector{1., 1.5}); });
  expect_refused("70000 does not fit in f16", [](Array<u32>) { ConstantTable<f16>{1, 70000}; });

  const Client client = Client::open("interp");
  EXPECT_THAT(error_of([&] { Kernel{"k", [](Val<f16>) {}}.launch(client, {1}, {1}, 70000); }),
              HasSubstr("70000 does not fit in f16"));
  EXPECT_THAT(error_of([&] { Kernel{"k", [](Comptime<f32>) {}}.launch(client, {1}, {1}, 1e300); }),
              HasSubstr("1e+300 does not fit in f32"));
  const DynamicKernel built = KernelBuilder::build("k", {1}, [](KernelBuilder& builder) { builder.scalar<f16>(); });
  EXPECT_THAT(error_of([&] { built.launch(client, {1}, {1e5}); }), HasSubstr("100000 does not fit in f16"));
}

TEST(TraceErrors, AnArrayThatWasMovedFrom) {
  EXPECT_THAT(error_in([](Array<u32>) {
                Local<u32> first(4);
                [[maybe_unused]] const Local<u32> second = std::move(first);
                first[0] = 1;  // NOLINT(*-use-after-move,*.Move)
              }),
              HasSubstr("has been moved from"));
}

// Other front ends call the tracer with no C++ types to protect it.
TEST(TraceErrors, TheTracerChecksEachOperationAsItIsRecorded) {
  using detail::apply;
  using detail::Value;
  static constexpr auto kHere = detail::kSameLine;
  static constexpr auto kOne = [](ir::Scalar type) { return detail::literal(type, 1, detail::Fit::exact, {}); };
  const auto expect_refused = [](std::string_view words, void (*record)(Value real, Value word)) {
    std::string message;
    (void)KernelBuilder::build("k", {1}, [&](KernelBuilder&) {
      const Value real = kOne(ir::Scalar::f32);
      const Value word = kOne(ir::Scalar::u32);
      message = error_of([&] { record(real, word); });
    });
    EXPECT_THAT(message, HasSubstr(words));
  };
  expect_refused("`add` needs f32 as operand 2, not u32", [](Value x, Value n) { apply(ir::Op::add, {x, n}, kHere); });
  expect_refused("`sqrt` needs a float", [](Value, Value n) { apply(ir::Op::sqrt, {n}, kHere); });
  expect_refused("`add` takes 2 operands, not 0", [](Value, Value) { apply(ir::Op::add, {}, kHere); });
  expect_refused("`if` needs bool", [](Value x, Value) { detail::open_if({x, kHere}); });
  expect_refused("widths differ", [](Value x, Value) { detail::convert(ir::Op::bitcast, ir::Scalar::u8, x, kHere); });
  expect_refused("`store` needs f32",
                 [](Value x, Value n) { detail::store(detail::declare_variable(x, false, kHere), {n, kHere}); });
  expect_refused("gives no value",
                 [](Value, Value) { apply(ir::Op::neg, {apply(ir::Op::sync_cube, {}, kHere)}, kHere); });
}

TEST(TraceErrors, AValueOutsideItsTrace) {
  static std::optional<Val<u32>> kept;
  EXPECT_EQ(error_in([](Array<u32>) { kept.emplace(unit_pos()); }), "no error");
  constexpr int kLine = __LINE__;
  const std::string in_another = error_in([](Array<u32> out) { out[0] = *kept; });
  const std::string in_none = error_of([] { unit_pos(); });
  EXPECT_THAT(in_another, AllOf(names_line(kLine + 1), HasSubstr("another trace")));
  EXPECT_THAT(in_none, AllOf(names_line(kLine + 2), HasSubstr("outside a trace")));
}

TEST(TraceErrors, LeavingARangeByCpp) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) {
    for (Val<u32> i : range(4)) {
      out[i] = 1;
      break;
    }
  };
  EXPECT_THAT(error_in(kernel), AllOf(names_line(kLine + 2), HasSubstr("break")));
}

TEST(TraceErrors, NameTheirCause) {
  EXPECT_THAT(error_in([](Array<u32>) { break_if(unit_pos() == 0); }), HasSubstr("break_if is not inside"));
  EXPECT_THAT(error_in([](Array<u32>) { cast<u8>(unit_pos()) + 256; }), HasSubstr("256 does not fit in u8"));
  EXPECT_THAT(error_in([](Array<u32>) { Shared<u32> none(0); }), HasSubstr("length must be from 1"));
  EXPECT_THAT(error_in([](Array<u32>) { Local<u32> huge(1 << 20); }), HasSubstr("exceeds the limit"));
  EXPECT_THAT(error_in([](Array<u32>) { (void)range(0, 4, 0).begin(); }), HasSubstr("step of a range cannot be 0"));
  EXPECT_THAT(error_in([](Array<u32>) { line_of(1U, 2U) + line_of(1U, 2U, 3U); }), HasSubstr("does not match a line"));
}

TEST(TraceErrors, OfCasesTablesAndMessages) {
  EXPECT_THAT(error_in([](Array<u32>) { switch_(unit_pos()).case_(1, do_nothing).case_({2, 1}, do_nothing); }),
              HasSubstr("already has a case 1"));
  EXPECT_THAT(error_in([](Array<u32>) { (void)range(4).unroll(0); }), HasSubstr("unroll factor must be from 1 to 256"));
  EXPECT_THAT(error_in([](Array<u32>) { ConstantTable(std::vector<u8>(20'000)); }), HasSubstr("from 1 to 16384"));
  EXPECT_THAT(error_in([](Array<u32>) { print("{} {}", unit_pos()); }), HasSubstr("more fields than there are values"));
  EXPECT_THAT(error_in([](Array<u32>) { print("{:.2f}", unit_pos()); }), HasSubstr("cannot format"));
  EXPECT_THAT(error_in([](Array<u32>) { print("{:1000000000}", unit_pos()); }), HasSubstr("at most 99"));
}

TEST(TraceErrors, OfMatrices) {
  EXPECT_THAT(error_in([](Array<u32>) { PlaneMatrix<f32>(MatrixUse::a, 65, 4); }), HasSubstr("from 1 to 64 rows"));
  EXPECT_THAT(error_in([](Array<u32>) {
                PlaneMatrix<f32>(MatrixUse::accumulator, 4, 4)
                    .multiply_add(PlaneMatrix<f32>(MatrixUse::a, 4, 8), PlaneMatrix<f32>(MatrixUse::b, 4, 4));
              }),
              HasSubstr("the product of 4 by 8 and 4 by 4"));
  EXPECT_THAT(error_in([](Array<u32> out) {
                if_(unit_pos() == 0, [&] { PlaneMatrix<u32>(MatrixUse::a, 4, 4).store(out, 0, 4); });
              }),
              HasSubstr("matrix"));
}

void nest(u32 depth) {
  if_(unit_pos() < depth, [&] { nest(depth + 1); });
}

TEST(TraceErrors, EndlessKernelsStopAtALimit) {
  EXPECT_THAT(error_in([](Array<u32>) { nest(0); }), HasSubstr("limit of 256"));
  EXPECT_THAT(error_in([](Array<u32>) {
                while (true) sync_cube();
              }),
              HasSubstr("limit of 1000000"));
}

}  // namespace
}  // namespace kiln
