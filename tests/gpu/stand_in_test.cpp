// What needs a pretended machine: other GPUs than the one at hand, and proof that the stand-in catches faults.
#include <kiln/kiln.hpp>

#include <cuda.h>
#include <gmock/gmock.h>

#include "tests/stand_in/observed.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Client open_as(const char* arch, const ClientOptions& options = {}, const std::string& index = "0") {
  setenv("STAND_IN_ARCH", arch, 1);
  return Client::open((arch[0] == 's' ? "cuda:" : "hip:") + index, options);
}

std::vector<u32> count_on(const Client& client) {
  const Buffer<u32> out = client.zeros<u32>(2);
  Kernel{"count", [](Array<u32> to) { to[unit_pos()] = unit_pos() + 1; }}.launch(client, {1}, {2}, out);
  return client.download(out);
}

std::string fault_of(const std::string& body, u32 units) {
  const Client client = open_as("sm_80");
  const Module module = Module::from_source(client, "extern \"C\" __global__ void k(int* p) {\n" + body + "}");
  TypedKernel<Buffer<i32>>{module, "k"}.launch({{1}, {units}}, client.zeros<i32>(64));
  return error_of([&] { client.sync(); });
}

TEST(StandIn, CatchesWhatHardwareMight) {
  EXPECT_EQ(fault_of("p[0] = __shfl_sync(7, 1, 2);", 3), "no error");
  EXPECT_THAT(fault_of("p[0] = __shfl_sync(~0U, 1, 2);", 3), AllOf(HasSubstr("LAUNCH_FAILED"), HasSubstr("mask")));
  EXPECT_THAT(fault_of("p[0] = __shfl_sync(7, 1, 3);", 3), HasSubstr("does not exist"));
  EXPECT_THAT(fault_of("if (threadIdx.x > 0) __syncwarp(7);", 3), HasSubstr("a part of a plane"));
  EXPECT_THAT(fault_of("p[0] += 2147483647;", 2), HasSubstr("undefined arithmetic"));
  EXPECT_THAT(fault_of("extern __shared__ int tile[]; tile[0] = 1;", 1), HasSubstr("past the dynamic shared memory"));
  const std::string lines = "struct alignas(16) Four { int lane[4]; }; Four* odd = (Four*)(p + 1);";
  EXPECT_THAT(fault_of(lines + "const Four read = p[0] == 0 ? odd[0] : Four{};", 1), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of(lines + "odd[0] = Four{};", 1), HasSubstr("misaligned"));
}

TEST(Cuda, NamesTheKernelsThatAFaultMayBeFrom) {
  const Client client = open_as("sm_80");
  const Module module = Module::from_source(client, R"(
    extern "C" __global__ void sound(int* p) { p[0] = 2147483647; }
    extern "C" __global__ void faulty(int* p) { p[0] += 1; })");
  const Buffer<i32> data = client.zeros<i32>(1);
  const Stream stream(client);
  TypedKernel<Buffer<i32>>{module, "sound"}.launch({{1}, {1}}, data);
  client.sync();
  TypedKernel<Buffer<i32>>{module, "faulty"}.launch({{1}, {1}, 0, stream}, data);
  EXPECT_THAT(error_of([&] { stream.record().wait(); }),
              AllOf(HasSubstr("LAUNCH_FAILED"), ::testing::EndsWith("since the last wait: kernel \"faulty\"")));
  EXPECT_THROW(client.sync(), DeviceError);
}

// The stand-in runs nothing until it must, and orders a non-blocking stream with no other.
TEST(Cuda, WorksOnTheCallersMemoryAndStream) {
  const Client client = open_as("sm_80");
  CUcontext context = nullptr;
  CUstream theirs = nullptr;
  CUdeviceptr memory = 0;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxPushCurrent(context);
  cuStreamCreate(&theirs, CU_STREAM_NON_BLOCKING);
  cuMemAlloc(&memory, 8);
  cuMemsetD8Async(memory, 0, 8, theirs);

  const Kernel step{"step", [](Array<u32> data, Val<u32> digit) { data[unit_pos()] = data[unit_pos()] * 10 + digit; }};
  const auto owner = std::make_shared<int>();
  {
    const Buffer<u32> data = client.borrow(std::bit_cast<u32*>(memory), 2, owner);
    step.launch(Stream::from_native(client, theirs), {1}, {2}, data, 1);
    step.launch(client, {1}, {2}, data, 2);
    for (const u32 digit : {3, 4}) step.launch(Stream::from_native(client, theirs), {1}, {2}, data, digit);
  }
  EXPECT_EQ(owner.use_count(), 2) << "the launches are pending";
  std::array<u32, 2> result{};
  cuMemcpyDtoHAsync(result.data(), memory, 8, theirs);
  EXPECT_THAT(result, ElementsAre(1234, 1234));
  client.sync();
  EXPECT_EQ(owner.use_count(), 1);
  EXPECT_EQ(Stream::from_native(client, theirs).native(), theirs);
  EXPECT_THAT(error_of([&] { Stream::from_native(client, CU_STREAM_PER_THREAD); }), HasSubstr("per-thread"));
  EXPECT_THAT(error_of([&] { Stream::from_native(Client::open("interp"), theirs); }), HasSubstr("no native streams"));

  cuMemFree(memory);
  cuStreamDestroy(theirs);
  cuCtxPopCurrent(&context);
  cuDevicePrimaryCtxRelease(0);
}

TEST(Cuda, GivesAStreamItsOwnDroppedMemoryWithoutAWait) {
  const Client client = open_as("sm_80");
  const Stream stream(client);
  const u32* first = stream.zeros<u32>(1000).data();
  EXPECT_EQ(stream.zeros<u32>(1000).data(), first);
}

TEST(Cuda, GivesPtxToAGpuThatIsNewerThanTheCompiler) {
  const Client client = open_as("sm_130");
  EXPECT_EQ(client.properties().arch, "sm_130");
  EXPECT_THAT(client.properties().description, HasSubstr("sm_90 by NVRTC"));
  EXPECT_THAT(count_on(client), ElementsAre(1, 2));
}

#if defined(KILN_HAS_NVPTX) && defined(KILN_HAS_AMDGPU)
TEST(Routes, AreLlvmsWhereTheVendorCannotServeOrIsNotWanted) {
  EXPECT_THAT(open_as("sm_70").properties().description, HasSubstr("sm_70 by LLVM"));
  EXPECT_THAT(open_as("gfx950").properties().description, HasSubstr("gfx950 by LLVM"));
  EXPECT_THAT(open_as("sm_130", {.gpu_compiler = "llvm"}).properties().description, HasSubstr("sm_121 by LLVM"));
  for (const char* arch : {"sm_80", "gfx90a"}) {
    EXPECT_THAT(error_of([&] { count_on(open_as(arch, {.gpu_compiler = "llvm"})); }),
                HasSubstr("runs only what it has compiled"));
  }
  EXPECT_THAT(error_of([] { count_on(open_as("gfx9999")); }), HasSubstr("LLVM does not know the architecture gfx9999"));
}
#endif

TEST(Routes, ThatCannotWorkAreRefused) {
  EXPECT_THAT(error_of([] { open_as("sm_70", {.gpu_compiler = "vendor"}); }), HasSubstr("sm_70 is too old"));
  EXPECT_THAT(error_of([] { open_as("gfx950", {.gpu_compiler = "vendor"}); }),
              HasSubstr("does not know the architecture gfx950"));
  EXPECT_THAT(error_of([] { open_as("sm_80", {.gpu_compiler = "gcc"}); }), HasSubstr("not \"gcc\""));
  EXPECT_THAT(error_of([] { open_as("gfx90a", {.plane_dim = 32}); }), HasSubstr("64 units, not 32"));
}

TEST(Devices, OfOneKindWorkSideBySide) {
  for (const char* arch : {"sm_80", "gfx90a"}) {
    const Client first = open_as(arch);
    const Client second = open_as(arch, {}, "1");
    for (const Client& client : {first, second, first}) EXPECT_THAT(count_on(client), ElementsAre(1, 2));
    EXPECT_THAT(error_of([&] { open_as(arch, {}, "2"); }), HasSubstr("the last device of this kind"));
  }
}

TEST(Cuda, LeavesTheCallersContextAlone) {
  CUcontext theirs = nullptr;
  CUcontext current = nullptr;
  cuDevicePrimaryCtxRetain(&theirs, 1);
  cuCtxPushCurrent(theirs);
  for (const char* index : {"0", "1"}) EXPECT_THAT(count_on(open_as("sm_80", {}, index)), ElementsAre(1, 2));
  cuCtxPopCurrent(&current);
  EXPECT_EQ(current, theirs);
  cuCtxGetCurrent(&current);
  EXPECT_EQ(current, nullptr);
  cuDevicePrimaryCtxRelease(1);
}

TEST(Cuda, KeepsItsContextFromOneClientToTheNext) {
  EXPECT_THAT(count_on(open_as("sm_80")), ElementsAre(1, 2));
  const int created = stand_in::contexts_created(0);
  EXPECT_TRUE(stand_in::has_context(0));
  EXPECT_THAT(count_on(open_as("sm_80")), ElementsAre(1, 2));
  EXPECT_EQ(stand_in::contexts_created(0), created);
}

TEST(Cuda, LetsGoOfAContextThatHasFaulted) {
  EXPECT_THAT(fault_of("p[0] += 2147483647;", 2), HasSubstr("LAUNCH_FAILED"));
  EXPECT_FALSE(stand_in::has_context(0));
  EXPECT_THAT(count_on(open_as("sm_80")), ElementsAre(1, 2));
}

// The process is a new one, so that no earlier test has left a context.
TEST(DevicesDeathTest, AreListedWithoutSettingUpAnyGpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto list = [] {
    setenv("STAND_IN_ARCH", "sm_80", 1);
    for (const char* name : {"KILN_VULKAN_LIBRARY", "KILN_OPENCL_LIBRARY", "KILN_WEBGPU_LIBRARY"})
      setenv(name, "none", 1);
    for (const DeviceStatus& device : devices()) {
      if (device.properties && device.properties->index == 1) std::cerr << device.name << ' ';
    }
    std::cerr << "with " << stand_in::contexts_created(0) + stand_in::contexts_created(1) << " contexts and "
              << stand_in::hip_selections(1) << " selections";
    std::quick_exit(0);
  };
  EXPECT_EXIT(list(), ::testing::ExitedWithCode(0), "cuda:1 hip:1 with 0 contexts and 0 selections");
}

// The stand-in has 1 GiB. An NVIDIA multiprocessor of it holds 2,048 units.
struct LargeGpu {
  LargeGpu(const char* arch, const char* multiprocessors)
      : client((setenv("STAND_IN_MULTIPROCESSORS", multiprocessors, 1), open_as(arch))) {}
  LargeGpu(const LargeGpu&) = delete;
  LargeGpu& operator=(const LargeGpu&) = delete;
  ~LargeGpu() { unsetenv("STAND_IN_MULTIPROCESSORS"); }

  static void roomy(Array<u32> data, Comptime<u32> length) {
    Local<u32> room(*length);
    room[data[0]] = 7;
    data[1] = room[data[2]];
  }

  // The grid is empty, so the kernel is compiled but does not run.
  [[nodiscard]] std::string launch(u32 local_bytes, u32 units) const {
    return error_of([&] { Kernel{"roomy", roomy}.launch(client, {0}, {units}, data, local_bytes / 4); });
  }

  Client client;
  Buffer<u32> data = client.zeros<u32>(3);
};

TEST(LocalArrays, MustFitOnceForEachUnitThatAnNvidiaGpuHolds) {
  const LargeGpu gpu("sm_90", "132");
  EXPECT_THAT(
      gpu.launch(512 << 10, 1),
      AllOf(::testing::ContainsRegex("stand_in_test.cpp:[0-9]+: kernel \"roomy\": 524288 bytes of local arrays"),
            HasSubstr("for 270336 units, which takes 142 GB")));
  EXPECT_EQ(gpu.launch(4000, 1), "no error");
  {
    const Buffer<u8> large = gpu.client.empty<u8>(200 << 20);
    EXPECT_THAT(gpu.launch(4400, 1), HasSubstr("has room for"));
  }
  EXPECT_EQ(gpu.launch(4400, 1), "no error") << "the pool's empty block counts as room";
}

TEST(LocalArrays, MustFitOnceForACubeOnEachOfAnAmdGpusComputeUnits) {
  EXPECT_THAT(LargeGpu("gfx90a", "110").launch(64 << 10, 250), HasSubstr("for 28160 units"));
  EXPECT_EQ(LargeGpu("gfx90a", "110").launch(64 << 10, 64), "no error");
  EXPECT_THAT(LargeGpu("gfx1100", "48").launch(64 << 10, 256), HasSubstr("for 24576 units"));
}

TEST(LocalArrays, OfAReadyMadeKernelMustFitToo) {
  const LargeGpu gpu("sm_90", "132");
  const auto compiled = Kernel{"roomy", LargeGpu::roomy}.compile(CudaCompiler({.arch = "sm_90"}), {1}, gpu.data, 4096);
  EXPECT_THAT(error_of([&] { Module(gpu.client, compiled); }), HasSubstr("16384 bytes of local arrays"));
}

std::string fault_on_hip(const char* release) {
  setenv("STAND_IN_ROCM", release, 1);
  const Client client = open_as("gfx90a");
  const Module module = Module::from_source(client, R"(extern "C" __global__ void faulty(int* p) { p[0] += 1; })");
  TypedKernel<Buffer<i32>>{module, "faulty"}.launch({{1}, {1}}, client.upload<i32>({INT32_MAX}));
  return error_of([&] { client.sync(); });
}

TEST(HipDeathTest, NamesTheKernelsBeforeRocm6AbortsAndThrowsOnRocm7) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(fault_on_hip("6"), ::testing::KilledBySignal(SIGABRT),
              "kiln: a GPU has faulted.*\"hip:0\".*kernel \"faulty\"\nMemory access fault");
  const auto on_rocm7 = [] {
    std::cerr << "threw " << fault_on_hip("7");
    std::quick_exit(0);
  };
  EXPECT_EXIT(on_rocm7(), ::testing::ExitedWithCode(0), "^threw .*LAUNCH_FAILED.*kernel \"faulty\"");
}

TEST(Cuda, IsTheDefaultDevice) {
  setenv("STAND_IN_ARCH", "sm_80", 1);
  unsetenv("KILN_DEVICE");
  EXPECT_EQ(Client::open().properties().name, "cuda");
}

}  // namespace
}  // namespace kiln
