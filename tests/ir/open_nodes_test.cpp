// Nodes with more than three operands, or with two resources, pass through the optimiser whole.
#include <kiln/ir/interpreter.hpp>

#include <gmock/gmock.h>

#include <array>
#include <bit>

#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/fold_ranges.hpp"
#include "ir/passes/folder.hpp"
#include "ir/passes/promote_locals.hpp"
#include "ir/pipeline.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

// No pure operation takes five operands yet, so this gives one more than it should have.
TEST(ManyOperands, AllCountWhenNodesAreCompared) {
  Function function;
  Builder out(function);
  Folder folder(out);
  const Id a = folder.constant(kU32, 1);
  const Id b = folder.constant(kU32, 2);
  const auto with_last = [&](Id last) { return folder.intern(Op::splat, kU32.with_lanes(5), {a, a, a, a, last}, 0); };
  const Id first = with_last(a);
  EXPECT_NE(with_last(b), first);
  EXPECT_EQ(with_last(a), first);

  out.emit(Op::return_);
  EXPECT_EQ(print(fold_ranges(function)), print(function));
}

constexpr std::string_view kCopiedArrays = "@unused = local u32[1];@from = local u32[2];@out = buffer u32";
constexpr std::string_view kCopyingBody =
    "%zero: u32 = constant 0;%one: u32 = constant 1;%seven: u32 = constant 7;store @from[%one], %seven;"
    "copy @out[%zero], @from[%one];copy @out[%one], @from[%seven];copy @out[%seven], @from[%one];return";

TEST(TwoResources, AreBothKeptAndRenumbered) {
  const Function function = parse(kir(kCopiedArrays, kCopyingBody), "k.kir");
  EXPECT_THAT(print(eliminate_dead_code(promote_locals(function))),
              ::testing::AllOf(::testing::HasSubstr("store @from["), ::testing::HasSubstr("copy @out[%0], @from[%1]"),
                               ::testing::Not(::testing::HasSubstr("@unused"))));
}

TEST(TwoResources, AreBothCheckedForBounds) {
  const Function function = parse(kir(kCopiedArrays, kCopyingBody), "k.kir");
  for (const Function& form : {function, prepare(function)}) {
    std::array<std::uint32_t, 8> out{9, 9, 9, 9, 9, 9, 9, 9};
    Interpreter(form, 1).run(std::array<std::uint64_t, 2>{std::bit_cast<std::uint64_t>(out.data()), 3}, {1, 1, 1});
    EXPECT_THAT(out, ::testing::ElementsAre(7, 0, 9, 9, 9, 9, 9, 9));
  }
}

}  // namespace
}  // namespace kiln::ir
