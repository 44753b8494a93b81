// Mistakes that only show while a kernel is traced.
#include "support/errors.hpp"

#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <optional>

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
  EXPECT_THAT(error_in([](Array<u32>) { switch_(unit_pos()).case_(1, [] {}).case_({2, 1}, [] {}); }),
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
