// The text of OpenCL C. The conformance suite covers what it computes.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include "runtime/devices/opencl/cpu_runtimes.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/target_compiler.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

template <class T>
std::string source_of(void (*function)(Array<T>), const OpenClCompiler::Options& options = {}) {
  return Kernel{"k", function}.compile(OpenClCompiler(options), {64}, Client::open("interp").zeros<T>(64)).source;
}

// For a target that `adapt` has changed.
template <class T>
std::string source_of(void (*function)(Array<T>), void (*adapt)(codegen::Target&)) {
  TargetCompiler compiler{codegen::find_target("opencl")};
  adapt(compiler.target);
  return Kernel{"k", function}.compile(compiler, {64}, Client::open("interp").zeros<T>(64)).source;
}

using runtime::opencl::adapt_to_intel_runtime;
using runtime::opencl::adapt_to_pocl;

void sum_planes(Array<u32> a) { a[unit_pos()] = plane_sum(unit_pos()); }

TEST(OpenClSource, AsksForAnExtensionOnlyWhereItIsUsed) {
  EXPECT_THAT(source_of(+[](Array<f32> a) { a[unit_pos()] *= 0.1F; }),
              AllOf(Not(HasSubstr("EXTENSION")), Not(HasSubstr("sub_group"))));
  EXPECT_THAT(source_of(+[](Array<f64> a) { a[0] *= 0.1; }), HasSubstr("cl_khr_fp64 : enable"));
  EXPECT_THAT(source_of(+[](Array<u64> a) { atomic_add(a, 0, 1); }), HasSubstr("cl_khr_int64_base_atomics : enable"));
  EXPECT_THAT(source_of(sum_planes, {.plane_dim = 32}),
              AllOf(HasSubstr("intel_reqd_sub_group_size(32)"), HasSubstr("sub_group_reduce_add(")));
  EXPECT_THAT(source_of(sum_planes, {.plane_dim = 1}), Not(HasSubstr("sub_group")));
}

TEST(OpenClSource, NeverWeakensADeviceFence) {
  EXPECT_THAT(source_of(+[](Array<u32> a) { a[0] = 1, fence_device(), a[1] = 1; }),
              AllOf(HasSubstr("memory_scope_device"), Not(HasSubstr("mem_fence("))));
}

TEST(OpenClSource, GivesACpuIndicesThatCannotWrap) {
  const auto copy = +[](Array<u32> a) { a[absolute_pos_x()] = a[(2 * unit_pos_x()) - 7]; };
  EXPECT_THAT(source_of(copy, adapt_to_pocl),
              AllOf(HasSubstr(" + get_local_id(0)]"), HasSubstr("get_local_id(0) * 2ul")));
  EXPECT_THAT(source_of(copy), Not(HasSubstr("(ulong)")));
}

TEST(OpenClSource, ShowsIntelThatUnitsStayNeighboursInALoop) {
  const auto fill = +[](Array<u32> a) {
    for (const Val<u32> i : range(unit_pos_x(), a.len(), cube_dim())) a[i] = i;
  };
  EXPECT_THAT(source_of(fill, adapt_to_intel_runtime), HasSubstr(" + get_local_id(0)]"));
}

TEST(OpenClSource, KeepsACpuFromRepeatingALoadWhoseElementChanges) {
  const auto rotate = +[](Array<u32> a) {
    const Val<u32> next = a[(unit_pos() + 1) % 64];
    sync_cube();
    a[unit_pos()] = next;
  };
  EXPECT_THAT(source_of(rotate, adapt_to_pocl), HasSubstr("volatile"));
  EXPECT_THAT(source_of(rotate), Not(HasSubstr("volatile")));
  EXPECT_THAT(source_of(+[](Array<u32> a) { a[unit_pos()] += 1; }, adapt_to_pocl), Not(HasSubstr("volatile")));
}

TEST(OpenClSource, RefusesWhatIsPastTheDevicesLimits) {
  EXPECT_THAT(error_of([] { source_of(sum_planes, {.plane_dim = 12}); }), HasSubstr("not 12"));
  EXPECT_THAT(
      error_of([] { source_of(sum_planes, [](codegen::Target& target) { target.limits.argument_bytes = 19; }); }),
      HasSubstr("20 bytes of arguments exceed the limit of 19"));
  const auto roomy = +[](Array<u32> a) {
    Local<u32> room(1 << 17);
    room[a[0]] = 1;
    a[unit_pos()] = room[a[1]];
  };
  EXPECT_THAT(error_of([&] { source_of(roomy, adapt_to_pocl); }), HasSubstr("bytes of local arrays in a cube exceed"));
}

}  // namespace
}  // namespace kiln
