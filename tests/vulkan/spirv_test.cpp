// The text of SPIR-V modules. The conformance suite covers what they compute.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/target_compiler.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

template <class T>
CompiledKernel<SpirvCompiler> compile(void (*function)(Array<T>), const SpirvCompiler::Options& options = {},
                                      const char* name = "k") {
  return Kernel{name, function}.compile(SpirvCompiler(options), {64}, Client::open("interp").zeros<T>(64));
}

template <class T>
std::vector<std::string> capabilities_of(void (*function)(Array<T>)) {
  std::istringstream text(compile(function).source);
  std::vector<std::string> names;
  for (std::string word; text >> word;) {
    if (word == "OpCapability") text >> names.emplace_back();
  }
  return names;
}

void copy_one(Array<u32> a) { a[0] = a[1] + 1; }

TEST(Spirv, DeclaresOnlyTheCapabilitiesThatItUses) {
  EXPECT_THAT(capabilities_of(copy_one),
              UnorderedElementsAre("Shader", "VulkanMemoryModel", "PhysicalStorageBufferAddresses"));
  EXPECT_THAT(capabilities_of(+[](Array<u8> a) { a[0] = a[1] + 1; }),
              IsSupersetOf({"Int8", "StorageBuffer8BitAccess"}));
  EXPECT_THAT(capabilities_of(+[](Array<u32> a) { a[unit_pos()] = plane_sum(unit_pos()); }),
              AllOf(IsSupersetOf({"GroupNonUniformArithmetic"}), Not(IsSupersetOf({"GroupNonUniformBallot"}))));
}

TEST(Spirv, HasReadableNamesAndOptionalLines) {
  EXPECT_THAT(compile(copy_one, {}, "a \"b\"").source,
              AllOf(HasSubstr("%a_b_ = OpFunction"), HasSubstr("%buffer0_len"), Not(HasSubstr("OpLine"))));
  EXPECT_THAT(compile(copy_one, {.source_lines = true}).source,
              AllOf(HasSubstr("spirv_test.cpp\""), HasSubstr("OpLine")));
}

TEST(Spirv, FindsAUnitByItsSubgroupWhereItUsesPlanes) {
  const auto compiled = Kernel{"k", [](Array<u32> a) { a[unit_pos_y()] = plane_sum(unit_pos_x()); }}.compile(
      SpirvCompiler({.plane_dim = 16}), {5, 7}, Client::open("interp").zeros<u32>(7));
  EXPECT_THAT(compiled.source, AllOf(HasSubstr("LocalSize 48 1 1"), HasSubstr("BuiltIn SubgroupId"),
                                     Not(HasSubstr("BuiltIn LocalInvocation"))));
  EXPECT_EQ(compiled.cube_dim, (CubeDim{5, 7}));
}

TEST(Spirv, WatchesOnlyLoopsThatMayRunOutOfTrips) {
  const auto limited = [](void (*function)(Array<u32>)) {
    TargetCompiler compiler{codegen::find_target("spirv")};
    compiler.target.limits.loop_trips = 65'535;
    return Kernel{"k", function}.compile(compiler, {64}, Client::open("interp").zeros<u32>(64));
  };
  const auto few = +[](Array<u32> a) {
    for (const Val<u32> i : range(min(a[0], 1000))) {
      Var<u32> distance = 32;
      while_([&] { return distance > 0; }, [&] { a[i] += a[i + distance], distance /= 2; });
    }
  };
  const auto many = +[](Array<u32> a) {
    for (const Val<u32> i : range(a[0])) a[1] += i;
  };
  EXPECT_EQ(limited(few).source, compile(few).source);
  EXPECT_THAT(limited(many).source, HasSubstr("%cut_loop"));
  EXPECT_THAT(compile(many).source, Not(HasSubstr("%cut_loop")));
}

// No driver here shows the difference, but Vulkan promises nothing after a branch that part of a subgroup took.
TEST(Spirv, TakesThePaddingOfAPartialPlaneIntoThePlanesBranches) {
  const auto source = [](u32 units) {
    const auto body = [](Array<u32> a) { if_(plane_pos() == 1, [&] { a[unit_pos()] = plane_sum(unit_pos()); }); };
    return Kernel{"k", +body}
        .compile(SpirvCompiler({.plane_dim = 16}), {units}, Client::open("interp").zeros<u32>(7))
        .source;
  };
  EXPECT_THAT(source(20), ::testing::ContainsRegex("OpGroupNonUniformShuffle %bool[^\n]*\n *OpSelectionMerge"));
  EXPECT_THAT(source(32), Not(HasSubstr("OpGroupNonUniformShuffle")));
}

}  // namespace
}  // namespace kiln
