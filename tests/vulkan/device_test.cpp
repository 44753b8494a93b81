// What the `vulkan` device asks of a driver, and how it takes a poor one.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "tests/support/errors.hpp"
#include "tests/vulkan/spy.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Gpu = testing::VulkanSpy::Gpu;

void add_one(Array<u32> to, Array<const u32> from) { to[absolute_pos()] = from[absolute_pos()] + 1; }
constexpr Kernel kAddOne{"add_one", add_one};

class Vulkan : public ::testing::Test {
 protected:
  Vulkan() {
    setenv("KILN_VULKAN_LIBRARY", KILN_SPY, 1);
    unsetenv("KILN_VULKAN_STAGING");
    unsetenv("KILN_DEVICE");
    std::construct_at(&spy_);
  }

  static DeviceStatus listed() {
    const std::vector<DeviceStatus> all = devices();
    return *std::ranges::find(all, "vulkan", &DeviceStatus::name);
  }

  static std::string why_absent() { return listed().why_absent; }

  // A process keeps its instance once it has opened a GPU, so a test that does so gets a process of its own.
  template <class Action>
  static void expect_in_child(const Action& action, const char* printed) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((std::cerr << action(), std::quick_exit(0)), ::testing::ExitedWithCode(0), printed);
  }

  static void expect_works(const Client& client) {
    const Buffer<u32> out = client.empty<u32>(2);
    kAddOne.launch(client, {1}, {2}, out, client.upload<u32>({4, 5}));
    EXPECT_THAT(client.download(out), ElementsAre(5, 6));
  }

  testing::VulkanSpy& spy_ = testing::vulkan_spy();
};

TEST_F(Vulkan, SaysWhyItIsAbsent) {
  spy_.has_no_driver = true;
  EXPECT_THAT(why_absent(), HasSubstr("the loader found no driver"));
  EXPECT_THAT(error_of([] { Client::open("vulkan"); }), AllOf(HasSubstr("\"vulkan\""), HasSubstr("no driver")));
  setenv("KILN_VULKAN_LIBRARY", "no-such-loader.so", 1);
  EXPECT_THAT(why_absent(), HasSubstr("no-such-loader.so"));
}

TEST_F(Vulkan, IsListedWithoutALogicalDevice) {
  const std::string description = listed().properties.value().description;
  EXPECT_EQ(spy_.devices, 0);
  EXPECT_EQ(description, Client::open("vulkan").properties().description);
}

TEST_F(Vulkan, KeepsAGpusDriverFromOneClientToTheNext) {
  const auto instances_for_second_client = [&] {
    expect_works(Client::open("vulkan"));
    spy_.instances = 0;
    expect_works(Client::open("vulkan"));
    return spy_.instances;
  };
  spy_.gpu = Gpu::discrete;
  expect_in_child(instances_for_second_client, "^0$");
  spy_.gpu = Gpu::none;
  EXPECT_GT(instances_for_second_client(), 0) << "software's threads are not kept";
}

TEST_F(Vulkan, CountsOrEstimatesAGpusComputeUnits) {
  const auto compute_units = [&](Gpu gpu, const char* extension) {
    spy_.gpu = gpu;
    spy_.counting_extension = extension;
    return listed().properties.value().compute_units;
  };
  EXPECT_EQ(compute_units(Gpu::discrete, "VK_NV_shader_sm_builtins"), 132);
  EXPECT_EQ(compute_units(Gpu::discrete, "VK_AMD_shader_core_properties2"), 84);
  EXPECT_EQ(compute_units(Gpu::discrete, "VK_AMD_shader_core_properties"), 96);
  EXPECT_EQ(compute_units(Gpu::integrated, "VK_ARM_shader_core_builtins"), 10);
  EXPECT_EQ(compute_units(Gpu::discrete, nullptr), 64);
  EXPECT_EQ(compute_units(Gpu::integrated, nullptr), 16);
}

TEST_F(Vulkan, RefusesLocalArraysThatAGpuHasNoRoomFor) {
  spy_.gpu = Gpu::discrete;
  spy_.counting_extension = "VK_NV_shader_sm_builtins";
  const auto launch = [] {
    const Client client = Client::open("vulkan");
    const auto roomy = [](Array<u32> data) {
      Local<u32> room(1 << 17);
      room[data[0]] = 1;
      data[0] = room[data[1]];
    };
    Kernel{"roomy", roomy}.launch(client, {1}, {1}, client.zeros<u32>(2));
  };
  expect_in_child([&] { return error_of(launch); }, "device_test.cpp:[0-9]+: .*524288 bytes of local.* 270336 units");
}

TEST_F(Vulkan, InSoftwareIsNotTheDefault) { EXPECT_NE(Client::open().properties().name, "vulkan"); }

TEST_F(Vulkan, RoundsAnFmaOnceWithoutF64) {
  spy_.lacks_float64 = true;
  const Client client = Client::open("vulkan");
  std::mt19937 engine(1);
  std::vector<f32> numbers(3 * 256);
  std::vector<f32> expected;
  for (f32& number : numbers) number = std::uniform_real_distribution<f32>(-2, 2)(engine);
  for (std::size_t i = 0; i < numbers.size(); i += 3)
    expected.push_back(std::fma(numbers[i], numbers[i + 1], numbers[i + 2]));
  const Buffer<f32> out = client.empty<f32>(256);
  const auto body = [](Array<f32> to, Array<const f32> from) {
    const Val<u32> i = 3 * unit_pos();
    to[unit_pos()] = fma(from[i], from[i + 1], from[i + 2]);
  };
  Kernel{"fma", +body}.launch(client, {1}, {256}, out, client.upload(numbers));
  EXPECT_EQ(client.download(out), expected);
}

TEST_F(Vulkan, NamesAFeatureThatItLacks) {
  spy_.lacks_float64 = spy_.lacks_storage8 = spy_.lacks_subgroups = true;
  const Client client = Client::open("vulkan");
  const auto lacks = [](const char* feature) {
    return AllOf(HasSubstr("device_test.cpp:"), HasSubstr(feature), HasSubstr("llvmpipe"));
  };
  const auto refusal = [&]<class T>(void (*function)(Array<T>)) {
    return error_of([&] { Kernel{"k", function}.launch(client, {1}, {8}, client.zeros<T>(8)); });
  };
  EXPECT_THAT(refusal(+[](Array<f64> a) { a[0] = a[1] * 2.0; }), lacks("shaderFloat64"));
  EXPECT_THAT(refusal(+[](Array<u8> a) { a[0] = a[1]; }), lacks("storageBuffer8BitAccess"));
  EXPECT_THAT(refusal(+[](Array<u32> a) { a[unit_pos()] = plane_sum(unit_pos()); }), lacks("subgroup operations"));
  EXPECT_EQ(refusal(+[](Array<f32> a) { a[0] = exp(a[1]); }), "no error");
  expect_works(client);
}

TEST_F(Vulkan, RefusesTooMuchSharedMemory) {
  const Client client = Client::open("vulkan");
  // Each array fits, and a barrier lies between them.
  const Kernel kernel{"k", [](Array<u32> out, Comptime<u32> length) {
                        for (u32 round = 0; round < 2; ++round) {
                          Shared<u32> tile(*length);
                          tile[unit_pos()] = unit_pos();
                          sync_cube();
                          out[unit_pos()] += tile[out[0]];
                          sync_cube();
                        }
                      }};
  const auto most = static_cast<u32>(client.properties().max_shared_bytes);
  for (const u32 length : {most / 4, most}) {
    EXPECT_THAT(error_of([&] { kernel.launch(client, {1}, {8}, client.zeros<u32>(8), length); }),
                AllOf(HasSubstr(std::to_string(most)), HasSubstr("\"vulkan\"")));
  }
  expect_works(client);
}

TEST_F(Vulkan, SurvivesExhaustedMemory) {
  const Client client = Client::open("vulkan");
  spy_.is_out_of_memory = true;
  EXPECT_THAT(error_of([&] { (void)client.empty<u32>(9); }),
              AllOf(HasSubstr("\"vulkan\""), HasSubstr("out of memory")));
  spy_.is_out_of_memory = false;
  expect_works(client);
}

TEST_F(Vulkan, NeverPassesOffResultsFromALostDevice) {
  const Client client = Client::open("vulkan");
  const Buffer<u32> buffer = client.zeros<u32>(1);
  spy_.is_lost = true;
  const auto says_lost = AllOf(HasSubstr("llvmpipe"), HasSubstr("was lost"));
  EXPECT_THAT(error_of([&] {
                kAddOne.launch(client, {1}, {1}, buffer, buffer);
                client.sync();
              }),
              AllOf(says_lost, HasSubstr("kernel \"add_one\"")));
  spy_.is_lost = false;
  EXPECT_THAT(error_of([&] { (void)client.download(buffer); }), says_lost);
  expect_works(Client::open("vulkan"));
}

TEST_F(Vulkan, PutsBarriersOnlyBetweenLaunchesThatConflict) {
  const Client client = Client::open("vulkan");
  const Buffer<u32> a = client.zeros<u32>(8);
  const Buffer<u32> b = client.zeros<u32>(8);
  const Buffer<u32> c = client.zeros<u32>(8);
  const auto barriers_before = [&](const Buffer<u32>& to, const Buffer<u32>& from) {
    spy_.barriers = 0;
    kAddOne.launch(client, {1}, {8}, to, from);
    return spy_.barriers;
  };
  EXPECT_EQ(barriers_before(b, a), 0);
  EXPECT_EQ(barriers_before(c, a), 0) << "both only read";
  EXPECT_EQ(barriers_before(c, a), 1) << "a write after a write";
  EXPECT_EQ(barriers_before(a, b), 1) << "a write after a read";
  EXPECT_EQ(barriers_before(c.slice(0, 4), a), 1) << "a read after a write";
  EXPECT_EQ(barriers_before(c.slice(4, 8), b), 0) << "another part of the buffer";
  EXPECT_THAT(client.download(c), ElementsAre(3, 3, 3, 3, 2, 2, 2, 2));
}

TEST_F(Vulkan, RecordsAGraphOnceWithItsOwnBarriers) {
  const Client client = Client::open("vulkan");
  const Buffer<u32> a = client.zeros<u32>(8);
  const Buffer<u32> b = client.zeros<u32>(8);
  const LaunchGraph graph(client, [&](const Client& on) {
    kAddOne.launch(on, {1}, {8}, b, a);
    kAddOne.launch(on, {1}, {8}, a, b);
  });
  EXPECT_EQ(spy_.barriers, 1);
  for (int round = 0; round < 5; ++round) graph.launch(client);
  EXPECT_EQ(spy_.dispatches, 2);
  EXPECT_EQ(spy_.barriers, 5) << "one more between each two replays";
  EXPECT_THAT(client.download(a), Each(10));
  EXPECT_THAT(error_of([&] { (void)a.data(); }), HasSubstr("does not share memory by pointers"));
}

TEST_F(Vulkan, NeitherWaitsNorAllocatesForEachLaunch) {
  const Client client = Client::open("vulkan");
  Buffer<u32> last = client.zeros<u32>(8);
  std::vector<Buffer<u32>> kept;
  for (u32 round = 0; round < 60; ++round) {
    kept.push_back(std::exchange(last, client.empty<u32>(8)));
    kAddOne.launch(client, {1}, {8}, last, kept.back());
  }
  EXPECT_EQ(spy_.waits, 0);
  EXPECT_EQ(spy_.allocations, 1);
  EXPECT_THAT(client.download(last), Each(60));
}

TEST_F(Vulkan, SubmitsLargeLaunchesAtOnceAndTheLastSmallOnesUnasked) {
  const Client client = Client::open("vulkan");
  const Buffer<u32> a = client.zeros<u32>(8);
  const Buffer<u32> b = client.zeros<u32>(8);
  for (u32 round = 1; round <= 3; ++round) {
    kAddOne.launch(client, {4096}, {256}, b, a);
    EXPECT_EQ(spy_.submissions, round);
  }
  kAddOne.launch(client, {1}, {256}, a, b);
  while (spy_.submissions < 4) std::this_thread::yield();
  EXPECT_EQ(spy_.waits, 0);
  EXPECT_THAT(client.download(a), Each(2));
}

TEST_F(Vulkan, SplitsAGridAlongEveryAxis) {
  spy_.max_cubes = 3;
  const Client client = Client::open("vulkan");
  const Buffer<u32> out = client.zeros<u32>(7 * 4 * 5);
  Kernel{"k", [](Array<u32> seen) { seen[cube_pos()] += cube_pos() + cube_count(); }}.launch(client, {7, 4, 5}, {1},
                                                                                             out);
  std::vector<u32> expected(out.size());
  std::iota(expected.begin(), expected.end(), 7 * 4 * 5);
  EXPECT_EQ(client.download(out), expected);
  EXPECT_EQ(spy_.dispatches, 3 * 2 * 2);
}

TEST_F(Vulkan, StagedCopiesMayExceedTheStagingMemoryAndABindingsRange) {
  setenv("KILN_VULKAN_STAGING", "1", 1);
  const Client client = Client::open("vulkan");
  std::vector<u32> numbers((130 << 18) + 3);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer<u32> buffer = client.upload(numbers);
  Kernel{"last", [](Array<u32> all) { all[all.len() - 1] += all[1]; }}.launch(client, {1}, {1}, buffer);
  ++numbers.back();
  EXPECT_TRUE(client.download(buffer) == numbers);
  EXPECT_THAT(client.download(client.upload<u32>({1, 2, 3}).slice(1, 3)), ElementsAre(2, 3));
}

}  // namespace
}  // namespace kiln
