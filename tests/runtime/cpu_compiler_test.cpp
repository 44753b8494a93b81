// When the CPU compiler gives a kernel a second copy, and when it writes past the caches.
#include <kiln/ir/text.hpp>
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <numeric>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/targets/cpu/standalone.hpp"
#include "ir/pipeline.hpp"
#include "tests/support/errors.hpp"

// LLVM's headers take long to compile.
namespace llvm {
[[noreturn]] void report_fatal_error(const char* reason, bool wants_crash_report);
[[noreturn]] void report_bad_alloc_error(const char* reason, bool wants_crash_report);
}  // namespace llvm

namespace kiln {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Kernel kSines{"sines", [](Array<f32> out, Array<const f32> x, Comptime<u32> terms) {
                          Var<f32> sum = 0.F;
                          for (u32 term = 0; term < *terms; ++term) sum += sin(x[absolute_pos() + term]);
                          out[absolute_pos()] = sum;
                        }};

TEST(Llvm, FailsWithAnErrorWithinKilnAndAsUsualElsewhere) {
  EXPECT_THAT(error_of([] { codegen::using_llvm(0, [] { llvm::report_fatal_error("no luck", true); }); }),
              HasSubstr("LLVM has failed: no luck"));
  EXPECT_THAT(error_of([] { codegen::using_llvm(0, [] { llvm::report_bad_alloc_error("", true); }); }),
              HasSubstr("out of memory"));
  EXPECT_EXIT(llvm::report_fatal_error("the host's own", false), testing::ExitedWithCode(1),
              "LLVM ERROR: the host's own");
}

TEST(CpuCompiler, CopiesAKernelUnlessThatMakesItTooLargeToOptimise) {
  const Client client = Client::open("cpu");
  const Buffer<f32> out = client.empty<f32>(128);
  const Buffer<f32> x = client.upload(std::vector(400, 0.5F));
  const CpuCompiler compiler({.arch = "x86-64-v3"});
  EXPECT_THAT(kSines.compile(compiler, {64}, out, x, 1U).source, HasSubstr(".interior"));
  // Code that has not been optimised still has variables on the stack, besides the frame of its pieces.
  EXPECT_THAT(kSines.compile(compiler, {64}, out, x, 150U).source,
              testing::AllOf(Not(HasSubstr(".interior")), Not(testing::ContainsRegex("%[0-9]+ = alloca"))));
  kSines.launch(client, {2}, {64}, out, x, 150U);
  EXPECT_THAT(client.download(out), testing::Each(testing::FloatNear(150 * std::sin(0.5F), 1e-3F)));
}

// The time to compile is linear only if what each stage is given is. These are the two sizes that it depends on.
TEST(CpuCompiler, GivesLlvmFunctionsOfABoundedSize) {
  const Buffer<f32> like = Client::open("interp").empty<f32>(1);
  const std::string source = kSines.compile(CpuCompiler({.arch = "x86-64-v3"}), {64}, like, like, 300U).source;
  std::ptrdiff_t longest = 0;
  for (std::size_t at = source.find("define "); at != std::string::npos; at = source.find("define ", at + 1))
    longest = std::max(longest, std::ranges::count(source.substr(at, source.find("\n}\n", at) - at), '\n'));
  EXPECT_GT(std::ranges::count(source, '\n'), 20'000);
  EXPECT_LT(longest, 5'000);
}

TEST(CpuCompiler, IsGivenLinearIrForALoopOfManyVariablesAndExits) {
  const Kernel exits{"exits", [](Array<u32> data, Comptime<u32> count) {
                       std::deque<Var<u32>> sums(*count);
                       for (const Val<u32> i : range(data[0])) {
                         for (Var<u32>& sum : sums) break_if((sum += data[unit_pos()] + i) == 4000);
                       }
                       for (const Var<u32>& sum : sums) data[unit_pos()] += plane_sum(sum);
                     }};
  const Buffer<u32> like = Client::open("interp").empty<u32>(1);
  EXPECT_LT(exits.kir({64}, like, 300U).size(), 12 * exits.kir({64}, like, 30U).size());
}

constexpr Kernel kDouble{"double",
                         [](Array<f64> out, Array<const f64> x) { out[absolute_pos()] = x[absolute_pos()] * 2; }};
constexpr Kernel kAdd{"add", [](Array<f64> out, Array<const f64> x) { out[absolute_pos()] += x[absolute_pos()]; }};

TEST(CpuCompiler, StreamsOnlyAHugeBufferThatNothingReads) {
  const Buffer<f64> data = Client::open("cpu").empty<f64>(1);
  const auto assembly = [&](const auto& kernel, Specialisation::BufferFacts facts, const char* arch = "znver4") {
    const ir::Function function = ir::prepare(ir::parse(kernel.kir({64}, data, data), "kernel"));
    return compile_standalone({.arch = arch}, function, {.buffers = {facts, facts}},
                              codegen::StandaloneKernel::Form::assembly)
        .code;
  };
  constexpr Specialisation::BufferFacts kHuge{.exclusive = true, .exceeds_cache = true};
  EXPECT_THAT(assembly(kDouble, kHuge), testing::AllOf(HasSubstr("vmovnt"), HasSubstr("sfence")));
  for (const std::string& cached : {assembly(kAdd, kHuge), assembly(kDouble, {.exclusive = true}),
                                    assembly(kDouble, {.exceeds_cache = true}), assembly(kDouble, kHuge, "aarch64")}) {
    EXPECT_THAT(cached, Not(testing::ContainsRegex("movnt|sfence|stnp")));
  }
}

TEST(CpuCompiler, StreamsToASliceAtAnyOffset) {
  setenv("KILN_CPU_STREAMING_KIB", "4", 1);
  const Client client = Client::open("cpu", {.disk_cache = false});
  unsetenv("KILN_CPU_STREAMING_KIB");
  std::vector<f64> values(1000);
  std::iota(values.begin(), values.end(), 1);
  const Buffer<f64> x = client.upload(values);
  for (u64 offset = 0; offset <= 8; ++offset) {
    const Buffer<f64> out = client.zeros<f64>(1024);
    kDouble.launch(client, {16}, {64}, out.slice(offset, offset + 1000), x);
    std::vector<f64> expected(1024);
    for (u64 index = 0; index < 1000; ++index) expected[offset + index] = values[index] * 2;
    EXPECT_EQ(client.download(out), expected) << offset;
  }
  EXPECT_EQ(client.statistics().compiles, 1);
  kDouble.launch(client, {8}, {64}, client.zeros<f64>(512), x);
  EXPECT_EQ(client.statistics().compiles, 2) << "a small buffer keeps to the caches";
}

void add_ones(Array<f32> bins) { atomic_add(bins, absolute_pos() % bins.len(), 1.F); }

// Adding 1 to 2^24 is lost in rounding, so the sums show whether the ones were first added to each other.
TEST(PrivateCopies, HoldFloatsOfAnyLengthExceptInStrictMath) {
  constexpr f32 kLarge = 0x1p24F;
  const Client client = Client::open("cpu", {.threads = 1});
  for (const u32 length : {32U, 10'016U}) {
    const CubeCount grid{2 * length};
    const auto sums = [&](const auto& launch) {
      const Buffer<f32> bins = client.upload(std::vector(length, kLarge));
      launch(bins);
      return client.download(bins);
    };
    const Kernel usual{"add_ones", add_ones};
    const Kernel strict{"add_ones", add_ones, {.math = Math::strict}};
    const auto through_module = [&](const Buffer<f32>& bins) {
      TypedKernel<Buffer<f32>>(Module(client, usual.compile(CpuCompiler(), {32}, bins)), "add_ones")
          .launch({grid, CubeDim{32}}, bins);
    };
    EXPECT_THAT(sums([&](const auto& bins) { usual.launch(client, grid, {32}, bins); }), testing::Each(kLarge + 64));
    EXPECT_THAT(sums(through_module), testing::Each(kLarge + 64));
    EXPECT_THAT(sums([&](const auto& bins) { strict.launch(client, grid, {32}, bins); }), testing::Each(kLarge));
  }
}

TEST(PrivateCopies, AreNotUsedIfAUnitCouldSeeItsOwnUpdate) {
  const Kernel kernel{"peek", [](Array<u32> bins, Array<const u32> view, Array<u32> seen) {
                        atomic_add(bins, absolute_pos(), 5);
                        seen[absolute_pos()] = view[absolute_pos()];
                      }};
  const Client client = Client::open("cpu");
  const Buffer<u32> bins = client.zeros<u32>(64);
  const Buffer<u32> seen = client.zeros<u32>(64);
  kernel.launch(client, {2}, {32}, bins, bins, seen);
  EXPECT_THAT(client.download(seen), testing::Each(5U));
}

TEST(CpuCompiler, MultipliesBytesWithEachProcessorsOwnInstructions) {
  const Kernel dot{"dot",
                   [](Array<i32> data) { data[unit_pos()] = packed_dot(data[unit_pos()], data[64 + unit_pos()], 0); }};
  const ir::Function function = ir::prepare(ir::parse(dot.kir({64}, Client::open("interp").empty<i32>(1)), "dot"));
  for (const auto& [arch, instruction] : {std::pair{"znver4", "vpdpbusd"},
                                          {"alderlake", "vpdpbusd"},
                                          {"x86-64-v3", "vpmaddwd"},
                                          {"neoverse-n1", "sdot"}}) {
    EXPECT_THAT(compile_standalone({.arch = arch}, function, {}, codegen::StandaloneKernel::Form::assembly).code,
                HasSubstr(instruction));
  }
}

}  // namespace
}  // namespace kiln
