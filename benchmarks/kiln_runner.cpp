// Runs the workloads on a kiln device, through the public interface.

#include <fmt/format.h>

#include <type_traits>

#include "benchmarks/applications/kernels.hpp"
#include "benchmarks/kernels.hpp"
#include "benchmarks/runner.hpp"

namespace kiln::benchmarks {
namespace {

Launch bind_kernel(const Client& client, const Problem& problem, const DeviceArguments& arguments,
                   KernelOptions options) {
  Binders binders{
      binder("saxpy", kernels::saxpy),
      binder("gelu", kernels::gelu),
      binder("black_scholes", kernels::black_scholes),
      binder("reduce", kernels::reduce),
      binder("softmax", kernels::softmax),
      binder("transpose", kernels::transpose),
      binder("matmul_tiled", kernels::matmul_tiled),
      binder("matmul_register", kernels::matmul_register),
      binder("stencil", kernels::stencil),
      binder("mandelbrot", kernels::mandelbrot),
      binder("histogram", kernels::histogram),
      binder("scan", kernels::scan),
      binder("nbody", kernels::nbody),
      binder("spmv", kernels::spmv),
      binder("layer_norm", kernels::layer_norm),
      binder("attention", kernels::attention),
      binder("convolution", kernels::convolution),
      binder("bitonic", kernels::bitonic),
      binder("fft", kernels::fft),
      binder("ray_march", kernels::ray_march),
      binder("empty", kernels::empty),
  };
  for (const auto family :
       {rodinia_kernels, parboil_kernels, polybench_kernels, hecbench_kernels, llm_kernels, database_kernels})
    binders.merge(family());
  return binders.at(problem.kernel)(client, problem, arguments, options);
}

class KilnJob : public Job {
 public:
  KilnJob(const Client& client, const Problem& problem, KernelOptions options) : client_(client) {
    const auto upload = [&]<class T>(const T& value) -> DeviceArgument {
      if constexpr (std::is_arithmetic_v<T>) {
        return value;
      } else {
        return client_.upload(value);
      }
    };
    for (const Argument& argument : problem.arguments) arguments_.push_back(std::visit(upload, argument));
    client_.sync();
    launch_ = bind_kernel(client_, problem, arguments_, options);
  }

  void launch() override { launch_(); }
  void wait() override { client_.sync(); }

  void read(std::size_t index, Argument& contents) override {
    const auto download = [&]<class T>(const T& buffer) {
      if constexpr (!std::is_arithmetic_v<T>) contents = client_.download(buffer);
    };
    std::visit(download, arguments_[index]);
  }

 private:
  Client client_;
  DeviceArguments arguments_;
  Launch launch_;
};

class KilnRunner : public Runner {
 public:
  explicit KilnRunner(const Settings& settings)
      : client_(settings.device.empty() ? Client::open() : Client::open(settings.device)),
        options_{.bounds = settings.unchecked ? Bounds::unchecked : Bounds::checked} {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("{}, planes of {}", client_.properties().description, client_.properties().plane_dim);
  }

  std::unique_ptr<Job> upload(const Problem& problem) override {
    return std::make_unique<KilnJob>(client_, problem, options_);
  }

 private:
  Client client_;
  KernelOptions options_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) { return std::make_unique<KilnRunner>(settings); }

}  // namespace kiln::benchmarks
