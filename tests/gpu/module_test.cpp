// Modules from CUDA or HIP source and from binaries, on the device that the environment selects.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kSource = R"(
struct Affine { double scale; float offset; short steps[3]; };

extern "C" __global__ void apply(char first, float* data, Affine f, bool last) {
  data[threadIdx.x] = data[threadIdx.x] * f.scale + f.offset + f.steps[2] + first + last;
}

extern "C" __global__ void reverse(unsigned* out, unsigned words) {
  extern __shared__ unsigned tile[];
  tile[words - 1 - threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[words - blockDim.x + threadIdx.x];
}

extern "C" __global__ void nothing() {}
)";

struct Affine {
  f64 scale;
  f32 offset;
  std::array<i16, 3> steps;
};
using Apply = TypedKernel<char, Buffer<f32>, Affine, bool>;

class Modules : public ::testing::Test {
 protected:
  [[nodiscard]] bool is_cuda() const { return client_.properties().name == "cuda"; }

  [[nodiscard]] std::string image(codegen::Stage stage = codegen::Stage::binary) const {
    const std::string& arch = client_.properties().arch;
    return is_cuda() ? codegen::cuda::run_nvrtc({"test", kSource}, arch, stage)
                     : codegen::hip::run_hiprtc({"test", kSource}, arch);
  }

  void expect_works(const Module& module) const {
    const Buffer<f32> data = client_.upload<f32>({9, 1, 2});
    Apply{module, "apply"}.launch({{1}, {2}}, 100, data.slice(1, 3), {2, 0.5, {0, 0, 10}}, true);
    TypedKernel<>{module, "nothing"}.launch({{2, 2, 2}, {2, 2, 2}});
    EXPECT_THAT(client_.download(data), ElementsAre(9, 113.5, 115.5));
  }

  Client client_ = Client::open();
};

TEST_F(Modules, ComeFromSourceAsPeopleSaveIt) {
  expect_works(Module::from_source(client_, kSource));
  std::string saved = "\xef\xbb\xbf// größe";
  for (const char c : kSource) saved += c == '\n' ? "\r\n" : std::string(1, c);
  expect_works(Module::from_source(client_, saved));
  EXPECT_THAT(error_of([&] { Module::from_source(client_, {"e\0x\0", 4}); }), HasSubstr("must be UTF-8"));
}

TEST_F(Modules, ComeFromBinariesAndPtx) {
  expect_works(Module::from_binary(client_, image()));
  expect_works(Module::from_binary(client_, image(codegen::Stage::loadable)));
}

TEST_F(Modules, PassOptionsToTheCompiler) {
  const Module module =
      Module::from_source(client_, R"(extern "C" __global__ void set(int* out) { *out = VALUE; })", {"-DVALUE=42"});
  const Buffer<i32> out = client_.zeros<i32>(1);
  TypedKernel<Buffer<i32>>{module, "set"}.launch({{1}, {1}}, out);
  EXPECT_THAT(client_.download(out), ElementsAre(42));
}

TEST_F(Modules, MayUseAllTheSharedMemory) {
  const auto bytes = static_cast<u32>(client_.properties().max_shared_bytes);
  const TypedKernel<Buffer<u32>, u32> reverse{Module::from_source(client_, kSource), "reverse"};
  const Buffer<u32> out = client_.zeros<u32>(3);
  reverse.launch({{1}, {3}, bytes}, out, bytes / 4);
  EXPECT_THAT(client_.download(out), ElementsAre(2, 1, 0));
  EXPECT_THAT(error_of([&] { reverse.launch({{1}, {3}, bytes + 1}, out, 3); }), HasSubstr(std::to_string(bytes)));
  EXPECT_THAT(error_of([&] { reverse.launch({{1, 1U << 30}, {3}, 12}, out, 3); }), HasSubstr("grid cannot exceed"));
}

TEST_F(Modules, CheckNamesAndSignatures) {
  const Module module = Module::from_source(client_, kSource);
  EXPECT_THAT(error_of([&] { Apply{module, "absent"}; }),
              AllOf(HasSubstr("no kernel \"absent\""), HasSubstr("extern \"C\"")));
  EXPECT_THAT(error_of([&] { TypedKernel<u32>{module, "reverse"}; }),
              HasSubstr("takes 2 arguments (8 bytes, 4 bytes), not 1"));
  EXPECT_THAT(error_of([&] { TypedKernel<Buffer<u32>, u64>{module, "reverse"}; }),
              HasSubstr("argument 2 must be 4 bytes, not u64"));
  expect_works(module);
}

TEST_F(Modules, ReportTheVendorsCompileErrors) {
  EXPECT_THAT(error_of([&] { Module::from_source(client_, "\n\n__global__ void k() { undeclared_name; }"); }),
              AllOf(HasSubstr("RTC cannot compile"), HasSubstr("undeclared_name"), HasSubstr("3")));
  expect_works(Module::from_source(client_, kSource));
}

TEST_F(Modules, RefuseCorruptImages) {
  const std::string whole = image();
  for (const std::size_t kept : {std::size_t{10}, std::size_t{70}, whole.size() / 2, whole.size() - 20}) {
    EXPECT_THAT(error_of([&] { Module::from_binary(client_, whole.substr(0, kept)); }), HasSubstr("cut off")) << kept;
  }
  EXPECT_THAT(error_of([&] { Module::from_binary(client_, ""); }), HasSubstr("the module is no"));
  if (is_cuda()) {
    EXPECT_THAT(error_of([&] { Module::from_binary(client_, ".version 7.0\nnonsense"); }), HasSubstr("INVALID_PTX"));
  }
  expect_works(Module::from_binary(client_, whole));
}

TEST_F(Modules, OfAnotherArchitectureAreRefused) {
  const std::string own = client_.properties().arch;
  const std::string other = is_cuda()
                                ? codegen::cuda::run_nvrtc({"test", kSource}, own == "sm_90" ? "sm_80" : "sm_90")
                                : codegen::hip::run_hiprtc({"test", kSource}, own == "gfx90a" ? "gfx1100" : "gfx90a");
  EXPECT_THAT(error_of([&] { Module::from_binary(client_, other); }), HasSubstr("ModuleLoadData"));
}

TEST_F(Modules, WorkAfterMemoryWasExhausted) {
  const u64 most = client_.properties().max_buffer_bytes;
  const Buffer<u8> small = client_.zeros<u8>(1);
  EXPECT_THAT(error_of([&] { (void)client_.empty<u8>(most); }), HasSubstr("out of memory"));
  expect_works(Module::from_source(client_, kSource));
}

TEST_F(Modules, CopiesMayExceedThePinnedMemory) {
  std::vector<u32> numbers((5 << 20) + 3);
  for (u32 index = 0; index < numbers.size(); ++index) numbers[index] = index;
  const Buffer<u32> few = client_.upload<u32>({7, 7});
  EXPECT_TRUE(client_.download(client_.upload(numbers)) == numbers);
  EXPECT_THAT(client_.download(few), Each(7));
}

}  // namespace
}  // namespace kiln
