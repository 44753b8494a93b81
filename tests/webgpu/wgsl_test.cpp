// What `WgslCompiler` writes, with no driver.
#include <kiln/ir/text.hpp>
#include <kiln/targets/wgsl.hpp>

#include <gmock/gmock.h>

#include <regex>

#include "ir/pipeline.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kHead = "kir 1\nkernel \"k\"\ncube_dim 8 1 1\nfile 0 \"k.cpp\"\n";

CompiledKernel<WgslCompiler> compile(const std::string& text, WgslCompiler::Options options = {},
                                     const Specialisation& specialisation = {}) {
  return WgslCompiler(std::move(options))
      .compile(ir::prepare(ir::parse(text.starts_with("kir") ? text : std::string(kHead) + text, "k.kir")),
               specialisation);
}

constexpr const char* kSaxpy = R"(
@y = buffer f32x4
@x = buffer const f32x4
@unused = buffer f32
@a = scalar f32
body {
  %i: u32 = unit_pos
  %a: f32 = read @a
  %line: f32x4 = splat %a
  %x: f32x4 = load @x[%i]
  %y: f32x4 = load @y[%i]
  %sum: f32x4 = fma %line, %x, %y
  store @y[%i], %sum
  return
})";

TEST(Wgsl, BindsEachBufferThatIsUsedUnderItsName) {
  const auto kernel = compile(kSaxpy, {}, {.large_buffers = true});
  EXPECT_THAT(kernel.source,
              AllOf(HasSubstr("@binding(0) var<storage, read_write> y: array<vec4<f32>>;"),
                    HasSubstr("@binding(1) var<storage, read> x: array<vec4<f32>>;"),
                    HasSubstr("@binding(2) var<uniform> args"), HasSubstr("  y_len: u32,\n  x_len: u32,\n  a: f32,\n}"),
                    HasSubstr("fma(args.a, "), Not(HasSubstr("unused")), Not(HasSubstr("64"))));
  const codegen::WgslInterface& interface = kernel.repr.value();
  ASSERT_EQ(interface.bindings.size(), 2);
  EXPECT_TRUE(interface.bindings[0].writes);
  EXPECT_EQ(interface.bindings[1].parameter, 1);
  EXPECT_EQ(interface.arguments.fields.at(2).parameter, 3);
  EXPECT_EQ(interface.arguments.fields.at(2).offset, 8);
}

TEST(Wgsl, GivesBuffersThatShareABindingTheirStarts) {
  const auto kernel = compile(kSaxpy, {.binding_of = {7, 7, 0}});
  EXPECT_THAT(kernel.source, AllOf(HasSubstr("read_write> y: array<f32>;"), Not(HasSubstr("> x:")),
                                   HasSubstr("  y_start: u32,\n  x_start: u32,\n}")));
  const codegen::WgslInterface& interface = kernel.repr.value();
  EXPECT_EQ(interface.bindings.size(), 1);
  EXPECT_EQ(interface.arguments.fields.back().kind, codegen::ArgumentLayout::Kind::address);
  EXPECT_EQ(interface.arguments.fields.back().parameter, 1);
}

std::string copy_of(const std::string& type) {
  return "@to = buffer " + type + "\nbody {\n%i: u32 = unit_pos\n%j: u32 = cube_pos\n%x: " + type +
         " = load @to[%j] at 0:3\nstore @to[%i], %x\nreturn\n}";
}

TEST(Wgsl, NeedsAtomicsOnlyForAPartOfAWord) {
  EXPECT_THAT(compile(copy_of("u8")).source, AllOf(HasSubstr("array<atomic<u32>>"), HasSubstr("atomicAnd")));
  EXPECT_THAT(compile(copy_of("f16x2")).source, AllOf(HasSubstr("array<u32>"), Not(HasSubstr("atomic"))));
  EXPECT_THAT(compile(copy_of("f16x2"), {.binding_of = {0}}).source, HasSubstr("atomicAnd"));
}

TEST(Wgsl, NamesWhatTheTargetLacksAndTheLine) {
  const WgslCompiler::Options standard{.features = {.float64 = false, .int64 = false}};
  EXPECT_EQ(error_of([&] { compile(copy_of("f64"), standard); }),
            "k.kir:9:1: kernel \"k\": this needs f64, which the target lacks (traced at k.cpp:3)");
  EXPECT_THAT(error_of([&] { compile(copy_of("u64x2"), standard); }), HasSubstr("needs 64-bit integers"));
  EXPECT_THAT(error_of([] { WgslCompiler({.plane_dim = 64}); }), HasSubstr("not 64"));
}

TEST(Wgsl, HasABarrierForAPlaneOnlyWhereTheCubeHasNone) {
  const auto kernel = [](const std::string& position) {
    return "@to = buffer u32\nbody {\n%i: u32 = " + position +
           "\n%c: bool = cast %i\nif %c {\nsync_plane at 0:5\nstore @to[%i], %i\n}\nreturn\n}";
  };
  EXPECT_THAT(compile(kernel("cube_pos")).source, HasSubstr("workgroupBarrier();"));
  EXPECT_THAT(error_of([&] { compile(kernel("plane_pos")); }),
              AllOf(HasSubstr("k.cpp:5"), HasSubstr("only some of the cube's planes reach this `sync_plane`")));
}

// Mesa makes `fma(x, a + b, c)` of `fma(x, a, fma(x, b, c))`, which costs `pow` its accuracy.
TEST(Wgsl, LeavesADriverNoChainOfFmaToRegroup) {
  const auto chains = [](const char* math, const std::string& result) {
    const std::string source = compile(std::string("kir 1\nkernel \"k\"\ncube_dim 1 1 1\nmath ") + math + R"(
bounds unchecked
@a = buffer f32
body {
  %0: u32 = constant 0
  %1: u32 = constant 1
  %2: u32 = constant 2
  %x: f32 = load @a[%0]
  %a: f32 = load @a[%1]
  %b: f32 = load @a[%2]
  %inner: f32 = fma %x, %b, %a
  %y: f32 = )" + result + "\nstore @a[%0], %y\nreturn\n}")
                                   .source;
    // An `fma` whose last operand is another, or the name of one.
    std::string inner = R"(fma\([^()]*\))";
    const std::regex named(R"(let (\w+)(: f32)? = fma\()");
    for (std::sregex_iterator at(source.begin(), source.end(), named), end; at != end; ++at) inner += "|" + at->str(1);
    return std::regex_search(source, std::regex(", (" + inner + R"()\))"));
  };
  EXPECT_FALSE(chains("standard", "fma %x, %a, %inner"));
  EXPECT_FALSE(chains("standard", "pow %x, %a"));
  EXPECT_FALSE(chains("fast", "pow %x, %a"));
  EXPECT_TRUE(chains("fast", "fma %x, %a, %inner"));
}

TEST(Wgsl, ShufflesByAConstantMaskWithNoLane) {
  const std::string sum =
      "@a = buffer f32\nbody {\n%i: u32 = unit_pos\n%x: f32 = load @a[%i]\n%y: f32 = plane_sum %x\nstore @a[%i], "
      "%y\nreturn\n}";
  EXPECT_THAT(compile(sum).source, HasSubstr("subgroupShuffleXor("));
}

TEST(Wgsl, KeepsUsersTextAsText) {
  const std::string source = compile(R"(kir 1
kernel "a\x0afn evil() {}"
cube_dim 1 1 1
file 0 "b\x0afn evil() {}\xe2\x80\xa8.cpp"
@select = buffer u32
@loop = scalar u32
body {
  %i: u32 = read @loop
  store @select[%i], %i at 0:9
  return
})",
                                     {.source_lines = true})
                                 .source;
  EXPECT_THAT(source, AllOf(HasSubstr("select_[args.loop_] = args.loop_"), Not(HasSubstr("\nfn evil")),
                            HasSubstr(R"(//#line 9 "b\012fn evil() {}\342\200\250.cpp")")));
}

}  // namespace
}  // namespace kiln
