// Runs `kernels.cu` through NVIDIA's driver, with nothing of kiln between a launch and `cuLaunchKernel`.

#include "runner.hpp"

#include <kiln/codegen/library.hpp>
#include <kiln/codegen/vendor_compilers.hpp>

#include <cuda.h>
#include <fmt/core.h>

#include <bit>
#include <stdexcept>

namespace kiln::benchmarks {
namespace {

const std::string kSource =
#include "cuda_kernels.inc"
    ;

const codegen::Library& driver() {
  static const codegen::Library library("KILN_CUDA_LIBRARY", {"libcuda.so.1"});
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
    for (CUdeviceptr& word : words_) pointers_.push_back(&word);
  }
  CudaJob(const CudaJob&) = delete;
  CudaJob& operator=(const CudaJob&) = delete;

  ~CudaJob() override {
    for (const CUdeviceptr buffer : buffers_) free_(buffer);
  }

  void launch() override {
    check(launch_(function_, count_[0], count_[1], 1, dim_[0], dim_[1], 1, 0, nullptr, pointers_.data(), nullptr),
          "cuLaunchKernel");
  }
  void wait() override { check(sync_(nullptr), "cuStreamSynchronize"); }

  void read(std::size_t index, Argument& contents) override {
    const auto download = [&]<class T>(T& values) {
      if constexpr (!std::is_arithmetic_v<T>)
        CUDA(cuMemcpyDtoH, values.data(), words_[index], values.size() * sizeof values[0]);
    };
    std::visit(download, contents);
  }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      words_.push_back(std::bit_cast<std::uint32_t>(value));
    } else {
      CUDA(cuMemAlloc, &buffers_.emplace_back(), value.size() * sizeof value[0]);
      CUDA(cuMemcpyHtoD, buffers_.back(), value.data(), value.size() * sizeof value[0]);
      words_.push_back(buffers_.back());
    }
  }

  decltype(&cuLaunchKernel) launch_ = KILN_FIND(driver(), cuLaunchKernel);
  decltype(&cuStreamSynchronize) sync_ = KILN_FIND(driver(), cuStreamSynchronize);
  decltype(&cuMemFree) free_ = KILN_FIND(driver(), cuMemFree);
  std::array<std::uint32_t, 2> count_;
  std::array<std::uint32_t, 2> dim_;
  CUfunction function_ = nullptr;
  std::vector<CUdeviceptr> buffers_;
  std::vector<CUdeviceptr> words_;
  std::vector<void*> pointers_;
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
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    arch_ = fmt::format("sm_{}{}", major, minor);
    CUDA(cuModuleLoadData, &module_, codegen::run_nvrtc({"kernels.cu", kSource}, {arch_}).data());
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
