// The `opencl` device where its runtime fails or lacks something, through `spy.cpp`.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class Action>
auto with(const char* variable, const char* value, const Action& action) {
  setenv(variable, value, 1);
  const std::shared_ptr<void> restore(nullptr, [=](void*) { unsetenv(variable); });
  return action();
}

Client open_without(const char* extension) {
  return with("SPY_HIDES", extension, [] { return Client::open("opencl"); });
}

TEST(OpenClDeathTest, SaysWhyItIsAbsent) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto open_with = [](const char* variable, const char* value) {
    std::cerr << with(variable, value, [] { return error_of([] { Client::open("opencl"); }); });
    std::quick_exit(0);
  };
  EXPECT_EXIT(open_with("KILN_OPENCL_LIBRARY", "none.so"), testing::ExitedWithCode(0), "none.so.*KILN_OPENCL_LIBRARY");
  EXPECT_EXIT(open_with("OCL_ICD_VENDORS", "none"), testing::ExitedWithCode(0), "finds no device.*OCL_ICD_VENDORS");
}

TEST(OpenCl, ARuntimesFailureIsAnErrorAndTheClientGoesOn) {
  const Client client = Client::open("opencl");
  const auto failing = [](const char* call, const auto& action) {
    return with("SPY_FAILS", call, [&] { return error_of(action); });
  };
  EXPECT_THAT(failing("clCreateBuffer", [&] { (void)client.empty<u8>(1 << 20); }), HasSubstr("1048576"));
  const Buffer<u32> data = client.zeros<u32>(3);
  const auto launch = [&] {
    Kernel{"count", [](Array<u32> a) { a[unit_pos()] += unit_pos(); }}.launch(client, {1}, {3}, data);
  };
  EXPECT_THAT(failing("clBuildProgram", launch),
              AllOf(HasSubstr("cannot compile kiln_count"), HasSubstr("no_such_name")));
  EXPECT_THAT(failing("clSetKernelArg", launch), HasSubstr("clSetKernelArg failed with CL_OUT_OF_HOST_MEMORY"));
  EXPECT_THAT(failing("clFinish", [&] { client.sync(); }), HasSubstr("clFinish failed with CL_OUT_OF_RESOURCES"));
  launch();
  EXPECT_THAT(client.download(data), ElementsAre(0, 1, 2));
}

TEST(OpenCl, ReportsAndRefusesWhatTheDeviceLacks) {
  const Client narrow = open_without("cl_khr_fp64");
  EXPECT_FALSE(narrow.properties().has_f64);
  const Kernel doubles{"doubles", [](Array<f64> a) { a[0] = 1.0; }};
  EXPECT_THAT(error_of([&] { doubles.launch(narrow, {1}, {1}, narrow.zeros<f64>(1)); }),
              ContainsRegex(R"(device_test.cpp:[0-9]+: .*needs f64 \(cl_khr_fp64\), which device "opencl")"));

  const Client plain = open_without("cl_khr_int64_extended_atomics");
  EXPECT_FALSE(plain.properties().has_64_bit_atomics);
  const Kernel counter{"counter", [](Array<u64> a) { atomic_add(a, 0, 1); }};
  EXPECT_THAT(error_of([&] { counter.launch(plain, {1}, {1}, plain.zeros<u64>(1)); }),
              HasSubstr("needs 64-bit atomics"));
}

TEST(OpenCl, RefusesADeviceFenceWithoutTheScopeForIt) {
  const Kernel in_cube{"in_cube", [](Array<u32> a) { a[0] = 1, fence_cube(), a[1] = 2; }};
  const Kernel in_device{"in_device", [](Array<u32> a) { a[0] = 3, fence_device(), a[1] = 4; }};
  const Client old = with("SPY_VERSION", "1.2", [] { return Client::open("opencl"); });
  for (const Client& client : {open_without("memory_scope_device"), old}) {
    EXPECT_FALSE(client.properties().has_fences);
    EXPECT_TRUE(client.properties().has_cube_fences);
    const Buffer<u32> out = client.zeros<u32>(2);
    in_cube.launch(client, {1}, {1}, out);
    EXPECT_THAT(error_of([&] { in_device.launch(client, {1}, {1}, out); }),
                ContainsRegex(R"(device_test.cpp:[0-9]+: .*needs fences .*memory_scope_device.*device "opencl")"));
    EXPECT_THAT(client.download(out), ElementsAre(1, 2));
  }
  EXPECT_TRUE(with("SPY_VERSION", "2.0", [] { return Client::open("opencl"); }).properties().has_fences);
  const Client whole = Client::open("opencl");
  const Buffer<u32> out = whole.zeros<u32>(2);
  in_device.launch(whole, {1}, {1}, out);
  EXPECT_THAT(whole.download(out), ElementsAre(3, 4));
}

TEST(OpenCl, IsListedWithoutAContext) {
  const std::vector<DeviceStatus> all = with("SPY_FAILS", "clCreateContext", devices);
  const auto own = std::ranges::find_if(all, [](const DeviceStatus& each) { return each.name.starts_with("opencl"); });
  EXPECT_EQ(own->why_absent, "");
  EXPECT_THAT(with("SPY_FAILS", "clCreateContext", [] { return error_of([] { Client::open("opencl"); }); }),
              HasSubstr("clCreateContext failed"));
}

TEST(OpenCl, RefusesLocalArraysThatAGpuHasNoRoomFor) {
  const Client client = with("SPY_IS_NVIDIA", "1", [] { return Client::open("opencl"); });
  const auto roomy = [](Array<u32> a) {
    Local<u32> one(1 << 17);
    Local<u32> other(1 << 17);
    one[a[0]] = other[a[1]] = 1;
    a[0] = one[a[1]] + other[a[0]];
  };
  EXPECT_THAT(error_of([&] { Kernel{"roomy", roomy}.launch(client, {1}, {1}, client.zeros<u32>(2)); }),
              AllOf(HasSubstr("1048576 bytes of local arrays"), HasSubstr("for 135168 units")));
}

TEST(OpenCl, WithoutSubGroupsEachUnitIsAPlane) {
  const Client client = open_without("cl_khr_subgroup_shuffle");
  EXPECT_EQ(client.properties().plane_dim, 1);
  const Buffer<u32> out = client.zeros<u32>(3);
  Kernel{"alone",
         [](Array<u32> a) {
           sync_plane();
           a[plane_pos()] = plane_sum(unit_pos() + 5) + cast<u32>(plane_ballot(unit_pos() == 1));
         }}
      .launch(client, {1}, {3}, out);
  EXPECT_THAT(client.download(out), ElementsAre(5, 7, 7));
}

}  // namespace
}  // namespace kiln
