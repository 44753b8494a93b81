// Which cubes a kernel's interior has. The conformance suite and the fuzzer show that it does the same there.
#include <kiln/ir/interpreter.hpp>
#include <kiln/ir/text.hpp>

#include <gtest/gtest.h>

#include <array>
#include <bit>

#include "ir/passes/specialise_interior.hpp"
#include "ir/pipeline.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// Five cubes of 16 units, with %i for the position and %n for 70, on a buffer @a of 70. Each gives a letter: I inside
// and e at an edge.
std::string interior_of(std::string_view body) {
  Pipeline pipeline(prepare(parse(std::string(R"(kir 1
kernel "k"
cube_dim 16 1 1
math standard
bounds checked
@a = buffer u32
@n = scalar u32
@tile = shared u32[16]
body {
  %n: u32 = read @n
  %zero: u32 = constant 0
  %one: u32 = constant 1
  %sixteen: u32 = constant 16
  %unit: u32 = unit_pos x
  %cube: u32 = cube_pos x
  %first: u32 = mul %cube, %sixteen
  %i: u32 = add %first, %unit
)")
                                      .append(body)
                                      .append("\nreturn\n}\n"),
                                  "k.kir")));
  optimise(pipeline, false);
  std::optional<Interior> interior = specialise_interior(pipeline.function());
  if (!interior) return "none";
  const Function test = replace_nodes(interior->test, [](Builder& out, const Node& node) {
    return node.op != Op::store
               ? Id::none
               : out.access(Op::store, ResourceId{0},
                            {out.position(Op::cube_pos, Axis::x), out.cast(node.operands[1], Scalar::u32)});
  });
  std::array<std::uint32_t, 70> answers{};
  const std::vector<std::uint64_t> arguments{std::bit_cast<std::uintptr_t>(answers.data()), answers.size(), 70};
  Interpreter(test, 8).run(arguments, {5, 1, 1});
  std::string letters;
  for (std::size_t cube = 0; cube < 5; ++cube) letters += answers.at(cube) != 0 ? 'I' : 'e';
  return letters;
}

TEST(Interior, EndsWhereAnIndexLeavesItsBuffer) {
  EXPECT_EQ(interior_of("store @a[%i], %i"), "IIIIe");
  EXPECT_EQ(interior_of(R"(%left: u32 = sub %i, %one
                           store @a[%left], %i)"),
            "eIIIe");
  EXPECT_EQ(interior_of(R"(%other: u32 = xor %i, %sixteen
                           store @a[%other], %i)"),
            "IIIIe");
  EXPECT_EQ(interior_of(R"(%seven: u32 = constant 7
                           %back: u32 = constant 18
                           %other: u32 = xor %i, %seven
                           %at: u32 = sub %other, %back
                           store @a[%at], %i)"),
            "eeIII");
}

TEST(Interior, EndsWhereAClampBinds) {
  EXPECT_EQ(interior_of(R"(%at: u32 = max %i, %one
                           store @a[%unit], %at)"),
            "eIIII");
  EXPECT_EQ(interior_of(R"(%left: u32 = sub %n, %first
                           %at: u32 = min %unit, %left
                           store @a[%unit], %at)"),
            "IIIIe");
}

TEST(Interior, IsNotLostToWhatHoldsInFewCubes) {
  EXPECT_EQ(interior_of(R"(%early: bool = lt %i, %sixteen
                           if %early {
                             store @a[%zero], %i
                           }
                           store @a[%i], %i)"),
            "IIIIe");
  EXPECT_EQ(interior_of(R"(store @tile[%unit], %i
                           sync_cube
                           %left: u32 = sub %unit, %one
                           %halo: u32 = load @tile[%left]
                           store @a[%i], %halo)"),
            "IIIIe");
  EXPECT_EQ(interior_of(R"(loop (%j: u32 = %zero) {
                             %done: bool = le %n, %j
                             if %done {
                               break
                             }
                             %other: bool = ne %j, %i
                             if %other {
                               store @a[%i], %j
                             }
                             %next: u32 = add %j, %one
                             continue %next
                           }
                           store @a[%i], %i)"),
            "IIIIe");
}

TEST(Interior, IsNoneWithNothingToGain) {
  EXPECT_EQ(interior_of(R"(%far: u32 = mul %i, %i
                           store @a[%far], %i)"),
            "none");
}

}  // namespace
}  // namespace kiln::ir
