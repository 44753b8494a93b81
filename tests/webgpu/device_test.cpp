// What the `webgpu` device does about bindings and whole words, and how it takes a poor driver.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "tests/support/errors.hpp"
#include "tests/webgpu/spy.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void add_one(Array<u32> to, Array<const u32> from) { to[absolute_pos()] = from[absolute_pos()] + 1; }
constexpr Kernel kAddOne{"add_one", add_one};

template <class T>
std::vector<T> counting(std::size_t size) {
  std::vector<T> numbers(size);
  std::iota(numbers.begin(), numbers.end(), T{1});
  return numbers;
}

class WebGpu : public ::testing::Test {
 protected:
  WebGpu() {
    setenv("KILN_WEBGPU_LIBRARY", KILN_SPY, 1);
    unsetenv("KILN_DEVICE");
    spy_ = {};
  }

  static void expect_works(const Client& client) {
    const Buffer<u32> out = client.empty<u32>(2);
    kAddOne.launch(client, {1}, {2}, out, client.upload<u32>({4, 5}));
    EXPECT_THAT(client.download(out), ElementsAre(5, 6));
  }

  static DeviceProperties listed(std::string_view name) {
    const std::vector<DeviceStatus> all = devices();
    return std::ranges::find(all, name, &DeviceStatus::name)->properties.value();
  }

  testing::WebGpuSpy& spy_ = testing::webgpu_spy();
};

TEST_F(WebGpu, SaysWhyItIsAbsent) {
  spy_.has_no_adapter = true;
  EXPECT_THAT(error_of([] { Client::open("webgpu"); }), AllOf(HasSubstr("\"webgpu\""), HasSubstr("no adapter")));
}

TEST_F(WebGpu, NamesALibraryThatIsMissing) {
  setenv("KILN_WEBGPU_LIBRARY", "no-such-wgpu.so", 1);
  EXPECT_THAT(error_of([] { Client::open("webgpu"); }),
              AllOf(HasSubstr("no-such-wgpu.so"), HasSubstr("KILN_WEBGPU_LIBRARY")));
  setenv("KILN_WEBGPU_LIBRARY", "libm.so.6", 1);
  EXPECT_THAT(error_of([] { Client::open("webgpu"); }), HasSubstr("has no wgpu"));
}

TEST_F(WebGpu, IsNotStartedForTheDefaultDevice) {
  EXPECT_NE(Client::open().properties().name, "webgpu");
  EXPECT_EQ(spy_.instances, 0);
}

#ifdef KILN_HAS_VULKAN
TEST_F(WebGpu, TakesFromVulkanWhatWgpuDoesNotTell) {
  spy_.is_discrete = true;
  const DeviceProperties properties = listed("webgpu");
  EXPECT_EQ(spy_.devices, 0);
  EXPECT_EQ(properties.compute_units, listed("vulkan").compute_units);
  spy_.is_discrete = false;
  EXPECT_EQ(properties.plane_dim, Client::open("webgpu").properties().plane_dim);
}
#endif

TEST_F(WebGpu, EstimatesTheComputeUnitsOfAGpuThatVulkanDoesNotKnow) {
  spy_.is_discrete = spy_.is_unknown_to_vulkan = true;
  EXPECT_EQ(listed("webgpu").compute_units, 64);
}

// The process is a new one, since it keeps that instance.
TEST_F(WebGpu, KeepsAGpusDriverFromOneClientToTheNext) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto open_twice = [&] {
    spy_.is_discrete = true;
    expect_works(Client::open("webgpu"));
    spy_.instances = 0;
    expect_works(Client::open("webgpu"));
    std::cerr << "new instances: " << spy_.instances;
    std::quick_exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(open_twice(), ::testing::ExitedWithCode(0), "new instances: 0");
}

TEST_F(WebGpu, RefusesPlanesWiderThanItsSubgroups) {
  const u32 widest = Client::open("webgpu").properties().plane_dim;
  EXPECT_THAT(error_of([&] { Client::open("webgpu", {.plane_dim = 2 * widest}); }), HasSubstr("from 4 to "));
}

TEST_F(WebGpu, NamesAFeatureThatItLacks) {
  spy_.has_no_extensions = true;
  const Client client = Client::open("webgpu");
  EXPECT_FALSE(client.properties().has_f64);
  const auto lacks = [](const std::string& feature) {
    return AllOf(HasSubstr("device_test.cpp:"), HasSubstr("needs " + feature), HasSubstr("llvmpipe"));
  };
  const auto refusal = [&]<class T>(void (*function)(Array<T>)) {
    return error_of([&] { Kernel{"k", function}.launch(client, {1}, {8}, client.zeros<T>(8)); });
  };
  EXPECT_THAT(refusal(+[](Array<f64> a) { a[0] = a[1] * 2.0; }), lacks("f64"));
  EXPECT_THAT(refusal(+[](Array<i64> a) { a[0] = a[1]; }), lacks("64-bit integers"));
  EXPECT_THAT(refusal(+[](Array<u32> a) { a[unit_pos()] = plane_sum(unit_pos()); }), lacks("subgroups"));
  EXPECT_EQ(refusal(+[](Array<f16> a) { a[0] = exp(a[1]); }), "no error");
  expect_works(client);
}

TEST_F(WebGpu, CountsOnlyTheBuffersThatAKernelUses) {
  spy_.storage_buffers = 2;
  const Client client = Client::open("webgpu");
  const Kernel sum{"sum", [](Array<u32> to, Array<const u32> a, Array<const u32> b, Comptime<bool> reads_both) {
                     to[0] = a[0] + (*reads_both ? Val<u32>(b[0]) : b.len());
                   }};
  const Buffer<u32> out = client.zeros<u32>(1);
  EXPECT_THAT(error_of([&] { sum.launch(client, {1}, {1}, out, client.upload<u32>({3}), client.zeros<u32>(4), true); }),
              AllOf(HasSubstr("device_test.cpp:"), HasSubstr("3 buffers exceed the limit of 2")));
  sum.launch(client, {1}, {1}, out, client.upload<u32>({3}), client.zeros<u32>(4), false);
  EXPECT_THAT(client.download(out), ElementsAre(7));
}

TEST_F(WebGpu, SurvivesAShaderThatIsRefused) {
  const Client client = Client::open("webgpu");
  spy_.spoils_shaders = true;
  EXPECT_THAT(error_of([&] { expect_works(client); }), AllOf(HasSubstr("compile a shader"), HasSubstr("nonsense")));
  spy_.spoils_shaders = false;
  expect_works(client);
}

TEST_F(WebGpu, ThrowsFromThenOnOnceABatchIsRefused) {
  const Client client = Client::open("webgpu");
  spy_.spoils_launches = true;
  EXPECT_THAT(error_of([&] { expect_works(client); }), HasSubstr("4294967295"));
  spy_.spoils_launches = false;
  EXPECT_THAT(error_of([&] { client.sync(); }), HasSubstr("4294967295"));
  expect_works(Client::open("webgpu"));
}

TEST_F(WebGpu, ThrowsFromThenOnOnceItIsLost) {
  const Client client = Client::open("webgpu");
  spy_.loses_device = true;
  EXPECT_THAT(error_of([&] { expect_works(client); }), HasSubstr("is lost: unplugged"));
  spy_.loses_device = false;
  EXPECT_THAT(error_of([&] { client.sync(); }), HasSubstr("is lost: unplugged"));
}

TEST_F(WebGpu, CompilesOnceForEachWayOfSharingAllocations) {
  const Client client = Client::open("webgpu");
  const Buffer<u32> data = client.upload(counting<u32>(6));
  kAddOne.launch(client, {1}, {2}, client.empty<u32>(2), data);
  const u32 before = spy_.shaders;
  kAddOne.launch(client, {1}, {2}, data.slice(0, 2), data.slice(4, 6));
  kAddOne.launch(client, {1}, {2}, data.slice(3, 5), data.slice(1, 3));
  EXPECT_THAT(client.download(data), ElementsAre(6, 7, 3, 8, 4, 6));
  EXPECT_EQ(spy_.shaders, before + 1);
}

TEST_F(WebGpu, RestoresAKernelThatCanStillShareABinding) {
  std::string folder = std::filesystem::temp_directory_path() / "kiln-webgpu-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  setenv("KILN_CACHE", "on", 1);
  setenv("KILN_CACHE_DIR", folder.c_str(), 1);
  expect_works(Client::open("webgpu"));
  const Client client = Client::open("webgpu");
  setenv("KILN_CACHE", "off", 1);
  const Buffer<u32> data = client.upload(counting<u32>(4));
  kAddOne.launch(client, {1}, {2}, data.slice(0, 2), data.slice(2, 4));
  EXPECT_THAT(client.download(data), ElementsAre(4, 5, 3, 4));
  EXPECT_EQ(client.statistics().disk_hits, 1);
  std::filesystem::remove_all(folder);
}

// `count` elements of another type, from byte `offset`.
TEST_F(WebGpu, KeepsBytesThatOtherCubesStoreInTheSameWord) {
  constexpr u32 kCubes = 20'000;
  const Client client = Client::open("webgpu");
  const Buffer<u8> bytes = client.upload(std::vector<u8>(kCubes, 0x55));
  // Neighbouring bytes belong to cubes that are far apart, and so to different threads.
  Kernel{"scatter",
         [](Array<u8> to) {
           const Val<u32> index = (cube_pos() % (kCubes / 4) * 4) + (cube_pos() / (kCubes / 4));
           to[index] = cast<u8>(index + 1);
         }}
      .launch(client, {kCubes}, {1}, bytes);
  EXPECT_EQ(client.download(bytes), counting<u8>(kCubes));
}

TEST_F(WebGpu, MovesBytesAtAnyOffset) {
  const Client client = Client::open("webgpu");
  const std::vector<u8> numbers = counting<u8>(31);
  for (u32 from = 0; from < 4; ++from) {
    for (u32 to = 16; to < 20; ++to) {
      for (const u32 size : {1, 2, 4, 7, 12}) {
        std::vector<u8> expected = numbers;
        std::copy_n(&numbers[from], size, &expected[to]);
        const Buffer<u8> written = client.upload(numbers);
        const Buffer<u8> copied = client.upload(numbers);
        client.copy(std::span(numbers).subspan(from, size), written.slice(to, to + size));
        client.copy(copied.slice(from, from + size), copied.slice(to, to + size));
        ASSERT_EQ(client.download(written), expected) << size << " bytes to " << to;
        ASSERT_EQ(client.download(copied), expected) << size << " bytes from " << from << " to " << to;
      }
    }
  }
}

TEST_F(WebGpu, MovesMoreThanItStagesAtOnce) {
  const Client client = Client::open("webgpu");
  std::vector<u8> numbers((u64{17} << 20) + 2);
  for (std::size_t index = 0; index < numbers.size(); ++index) numbers[index] = static_cast<u8>(index % 251);
  const u64 size = numbers.size();
  const Buffer<u8> whole = client.empty<u8>(2 * size + 3);
  client.copy(numbers, whole.slice(1, size + 1));
  client.copy(whole.slice(1, size + 1), whole.slice(size + 3, 2 * size + 3));
  EXPECT_TRUE(client.download(whole.slice(size + 3, 2 * size + 3)) == numbers);
}

TEST_F(WebGpu, OrdersWritesAmongMoreLaunchesThanABatchHolds) {
  const Client client = Client::open("webgpu");
  const Kernel add{"add", [](Array<u32> sum, Array<const u32> factor, Val<u32> term) { sum[0] += factor[0] * term; }};
  const Buffer<u32> sum = client.zeros<u32>(1);
  const Buffer<u32> factor = client.zeros<u32>(1);
  u32 expected = 0;
  for (u32 term = 0; term < 2000; ++term) {
    const std::array next{term / 700 + 1};
    if (term % 700 == 0) client.copy(next, factor);
    add.launch(client, {1}, {1}, sum, factor, term);
    expected += next[0] * term;
  }
  EXPECT_THAT(client.download(sum), ElementsAre(expected));
}

}  // namespace
}  // namespace kiln
