// Runs `kernels.cu` through NVIDIA's driver, with nothing of kiln between a launch and `cuLaunchKernel`.
// It keeps to the calls that kiln's runtime makes, so that the stand-in can run it too.

#include <cuda.h>
#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

#include "benchmarks/runner.hpp"
#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "support/os/shared_library.hpp"

namespace kiln::benchmarks {
namespace {

const std::string kSource =
#include "cuda_kernels.inc"
    ;

const support::SharedLibrary& driver() {
  static const support::SharedLibrary library("KILN_CUDA_LIBRARY", {"libcuda.so.1"});
  return library;
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(fmt::format("{} failed with error {}", call, static_cast<int>(result)));
}

// NOLINTNEXTLINE(*-macro-parentheses)
#define CUDA(function, ...) check(KILN_FIND(driver(), function)(__VA_ARGS__), #function)

class CudaJob : public Job {
 public:
  CudaJob(CUmodule module, const Problem& problem) : count_(problem.cube_count), dim_(problem.cube_dim) {
    CUDA(cuModuleGetFunction, &function_, module, problem.kernel.c_str());
    for (const Argument& argument : problem.arguments) std::visit([&](const auto& value) { add(value); }, argument);
  }
  CudaJob(const CudaJob&) = delete;
  CudaJob& operator=(const CudaJob&) = delete;

  ~CudaJob() override {
    for (const CUdeviceptr buffer : buffers_) free_(buffer);
  }

  void launch() override {
    std::size_t size = packed_.size();
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, packed_.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                               CU_LAUNCH_PARAM_END};
    check(launch_(function_, count_[0], count_[1], 1, dim_[0], dim_[1], 1, 0, nullptr, nullptr,
                  size > 0 ? extra.data() : nullptr),
          "cuLaunchKernel");
  }
  void wait() override { check(sync_(nullptr), "cuStreamSynchronize"); }

  // The outputs are the first arguments, so an output's index is also its buffer's.
  void read(std::size_t index, Argument& contents) override {
    const auto download = [&]<class T>(T& values) {
      if constexpr (!std::is_arithmetic_v<T>)
        CUDA(cuMemcpyDtoHAsync, values.data(), buffers_.at(index), values.size() * sizeof values[0], nullptr);
    };
    std::visit(download, contents);
    wait();
  }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      pack(value);
    } else {
      CUDA(cuMemAlloc, &buffers_.emplace_back(), value.size() * sizeof value[0]);
      CUDA(cuMemcpyHtoDAsync, buffers_.back(), value.data(), value.size() * sizeof value[0], nullptr);
      wait();
      pack(buffers_.back());
    }
  }

  // Each argument starts at a multiple of its size.
  template <class T>
  void pack(T value) {
    const std::size_t offset = (packed_.size() + sizeof value - 1) / sizeof value * sizeof value;
    packed_.resize(offset + sizeof value);
    std::memcpy(&packed_[offset], &value, sizeof value);
  }

  decltype(&cuLaunchKernel) launch_ = KILN_FIND(driver(), cuLaunchKernel);
  decltype(&cuStreamSynchronize) sync_ = KILN_FIND(driver(), cuStreamSynchronize);
  decltype(&cuMemFree) free_ = KILN_FIND(driver(), cuMemFree);
  std::array<std::uint32_t, 2> count_;
  std::array<std::uint32_t, 2> dim_;
  CUfunction function_ = nullptr;
  std::vector<CUdeviceptr> buffers_;
  std::vector<std::byte> packed_;
};

// Its context and module last as long as the process.
class CudaRunner : public Runner {
 public:
  explicit CudaRunner(int index) {
    CUdevice device = 0;
    CUcontext context = nullptr;
    int major = 0;
    int minor = 0;
    CUDA(cuInit, 0);
    CUDA(cuDeviceGet, &device, index);
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxPushCurrent, context);
    CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    arch_ = fmt::format("sm_{}{}", major, minor);
    CUDA(cuModuleLoadDataEx, &module_, codegen::cuda::run_nvrtc({"kernels.cu", kSource}, arch_).data(), 0, nullptr,
         nullptr);
  }

  [[nodiscard]] std::string description() const override { return "NVRTC, for " + arch_; }
  [[nodiscard]] bool has(const std::string& workload) const override {
    return !workload.starts_with("compile/") && !workload.starts_with("further/");
  }
  std::unique_ptr<Job> upload(const Problem& problem) override { return std::make_unique<CudaJob>(module_, problem); }

 private:
  std::string arch_;
  CUmodule module_ = nullptr;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) {
  return std::make_unique<CudaRunner>(settings.device.empty() ? 0 : std::stoi(settings.device));
}

}  // namespace kiln::benchmarks
