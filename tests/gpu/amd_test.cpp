// The two routes' real code objects, and what the `hip` device reads from them.
#include <kiln/ir/text.hpp>
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <future>

#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "ir/pipeline.hpp"
#include "runtime/devices/common/driver/images.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using runtime::driver::amd_signature;
using runtime::driver::checked_amd_image;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

void mixed(Val<u8> small, Array<Line<f32>> data, Val<f64> wide, Val<bool> flag) {
  data[absolute_pos()] = data[absolute_pos()] * plane_sum(cast<f32>(small) + cast<f32>(wide) + cast<f32>(flag));
}

template <class C>
CompiledKernel<C> compile(const char* arch) {
  return Kernel{"mixed", mixed}.compile(C({arch}), {128}, 0, lines(Client::open("interp").empty<f32>(4), 4), 0., false);
}

template <class C>
class Amd : public ::testing::Test {};
using Compilers = ::testing::Types<HipCompiler, AmdgpuCompiler>;
TYPED_TEST_SUITE(Amd, Compilers, );

TYPED_TEST(Amd, TakesItsArgumentsWhereTheRuntimePutsThem) {
  const codegen::GpuImage image = *compile<TypeParam>("gfx90a").repr;
  const auto places = amd_signature(checked_amd_image(image.bytes, "gfx90a"), image.symbol);
  ASSERT_EQ(places.size(), 5);
  for (std::size_t index = 0; index < places.size(); ++index) {
    EXPECT_EQ(places[index].offset, image.arguments.fields[index].offset);
    EXPECT_EQ(places[index].bytes, image.arguments.fields[index].bytes);
  }
}

TYPED_TEST(Amd, CompilesOnSeveralThreads) {
  std::vector<std::future<std::string>> results;
  for (const char* arch : {"gfx90a", "gfx1100", "gfx90a"})
    results.push_back(std::async(std::launch::async, [=] { return compile<TypeParam>(arch).repr->bytes; }));
  EXPECT_THAT(results[0].get(), HasSubstr(".wavefront_size\x40"));
  EXPECT_THAT(results[1].get(), HasSubstr(".wavefront_size\x20"));
  EXPECT_THAT(results[2].get(), HasSubstr("gfx90a"));
}

TEST(Amdgpu, MovesAlignedLinesWhole) {
  EXPECT_THAT(compile<AmdgpuCompiler>("gfx942").source,
              AllOf(HasSubstr("global_load_dwordx4"), HasSubstr("global_store_dwordx4"), Not(HasSubstr("flat_load"))));
}

// An array of exactly the limit passes kiln's check. LLVM adds a few bytes and refuses it, with a message that names
// LLVM's own limit, so this also shows that the two limits agree.
TEST(Amdgpu, ReportsWhatTheGpuCannotHold) {
  const Kernel kernel{"k", [](Array<u32> a, Comptime<u32> bytes) {
                        Local<u32> large(*bytes / 4);
                        large[a[0]] = 1;
                        a[1] = large[a[2]];
                      }};
  const auto verdict = [&](const char* arch, u32 bytes) {
    return error_of(
        [&] { (void)kernel.compile(AmdgpuCompiler({arch}), {1}, Client::open("interp").empty<u32>(3), bytes); });
  };
  for (const auto& [arch, limit] : {std::pair{"gfx90a", 131'056U}, {"gfx1030", 262'112U}, {"gfx1100", 262'136U}}) {
    EXPECT_EQ(verdict(arch, limit - 64), "no error");
    EXPECT_THAT(verdict(arch, limit), HasSubstr("exceeds limit (" + std::to_string(limit)));
    EXPECT_THAT(verdict(arch, limit + 4), AllOf(HasSubstr("amd_test.cpp:"), HasSubstr("bytes of local arrays")));
  }
  EXPECT_EQ(verdict("gfx1201", 512 << 10), "no error");
}

TEST(Hiprtc, IsKeptFromArchitecturesThatWouldKillTheProcess) {
  EXPECT_THAT(error_of([] { codegen::hip::run_hiprtc({"k", ""}, "gfx9999"); }),
              HasSubstr("does not know the architecture gfx9999"));
  EXPECT_THAT(error_of([] { codegen::hip::run_hiprtc({"k", "", {"--offload-arch=gfx9999"}}, "gfx90a"); }),
              HasSubstr("cannot be given"));
  EXPECT_THAT(error_of([] { compile<HipCompiler>("gfx950"); }),
              ::testing::AnyOf("no error", HasSubstr("does not know")));
  EXPECT_THAT(error_of([] { codegen::hip::run_hiprtc({"bad.hip", "\nint x = y;"}, "gfx90a"); }),
              AllOf(HasSubstr("bad.hip:2"), HasSubstr("undeclared identifier 'y'")));
}

TEST(Hiprtc, IsKeptFromVectorisingALoopThatWouldKillTheProcess) {
  const ir::Function kernel = ir::parse(R"(kir 1
kernel "mark"
cube_dim 8 4 1
@starts = buffer const i32
@ends = buffer const u8
@out = buffer e5m2
body {
  %place: u32 = constant 1
  %one: i32 = constant 1
  %two: i32 = constant 2
  %seven: i32 = constant 7
  %word: i32 = load @starts[%place]
  %start: i32 = and %word, %one
  %byte: u8 = load @ends[%place]
  %wide: i32 = cast %byte
  %end: i32 = and %wide, %seven
  loop (%i: i32 = %start) {
    %is_done: bool = le %end, %i
    if %is_done {
      break
    }
    %next: i32 = add %i, %two
    %unit: u32 = unit_pos
    %limit: u32 = cast %i
    %is_below: bool = lt %unit, %limit
    if %is_below {
      %value: e5m2 = cast %i
      store @out[%place], %value
    }
    continue %next
  }
  return
}
)",
                                        "mark.kir");
  EXPECT_THAT(HipCompiler({"gfx942"}).compile(ir::prepare(kernel), {.large_buffers = true}).repr->bytes,
              HasSubstr("kiln_mark"));
}

TEST(Hiprtc, FollowsTheEnvironmentAsItGrows) {
  for (int round = 0; round < 3; ++round) {
    for (int index = 0; index < 50; ++index) setenv(("FILLER_" + std::to_string((50 * round) + index)).c_str(), "1", 1);
    EXPECT_THAT(compile<HipCompiler>("gfx90a").repr->bytes, HasSubstr("kiln_mixed"));
  }
}

TEST(CodeObjects, AreTakenFromABundleAndCheckedWhole) {
  const std::string object = compile<AmdgpuCompiler>("gfx90a").repr->bytes;
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__";
  const auto add = [&](u64 word) { bundle.append(reinterpret_cast<const char*>(&word), sizeof word); };
  add(3);
  for (const std::string_view name : {"host-x86_64-unknown-linux-gnu-", "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+",
                                      "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"}) {
    for (const u64 word : {u64{4096}, name.ends_with("xnack-") ? object.size() : 0, name.size()}) add(word);
    bundle += name;
  }
  bundle.resize(4096);
  bundle += object;
  EXPECT_EQ(checked_amd_image(bundle, "gfx90a:sramecc+:xnack-"), object);
  EXPECT_THAT(error_of([&] { checked_amd_image(bundle, "gfx90"); }), HasSubstr("no code object for gfx90"));
  for (std::size_t kept = 4; kept < object.size(); kept += 61) {
    ASSERT_THAT(error_of([&] { checked_amd_image(object.substr(0, kept), "gfx90a"); }), HasSubstr("cut off")) << kept;
  }
  std::string corrupt = object;
  corrupt[corrupt.find("amdhsa.kernels")] = 'x';
  EXPECT_THAT(error_of([&] { amd_signature(corrupt, "kiln_mixed"); }), HasSubstr("metadata is corrupt"));
  EXPECT_THAT(error_of([&] { runtime::driver::checked_nvidia_image(object); }), HasSubstr("not a cubin"));
}

}  // namespace
}  // namespace kiln
