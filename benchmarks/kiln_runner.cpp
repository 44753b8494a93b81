// Runs `kernels.cpp` on a kiln device, through the public interface.

#include <fmt/format.h>

#include <map>
#include <tuple>
#include <type_traits>
#include <utility>

#include "benchmarks/kernels.hpp"
#include "benchmarks/runner.hpp"

namespace kiln::benchmarks {
namespace {

using DeviceArgument = std::variant<f32, u32, Buffer<f32>, Buffer<u32>, Buffer<u8>>;
using DeviceArguments = std::vector<DeviceArgument>;

// What is passed for a parameter of each type.
template <class T>
T argument_for(std::type_identity<Val<T>> /*parameter*/, const DeviceArgument& argument) {
  return std::get<T>(argument);
}

template <class T>
auto argument_for(std::type_identity<Array<T>> /*parameter*/, const DeviceArgument& argument) {
  if constexpr (std::is_same_v<const T, const Line<f32>>) {
    return lines(std::get<Buffer<f32>>(argument), 4);  // OpenCL's float4.
  } else {
    return std::get<Buffer<std::remove_const_t<T>>>(argument);
  }
}

template <class... Parameters, std::size_t... kIndex>
auto arguments_for([[maybe_unused]] const DeviceArguments& arguments, std::index_sequence<kIndex...> /*indices*/) {
  return std::tuple{argument_for(std::type_identity<Parameters>{}, arguments.at(kIndex))...};
}

using Launch = std::function<void()>;
using Binder = std::function<Launch(const Client&, const Problem&, const DeviceArguments&, KernelOptions)>;

// Types are sorted out once, so that a timed launch is a user's plain `launch`.
template <class... Parameters>
std::pair<std::string, Binder> binder(const char* name, void (*function)(Parameters...)) {
  const auto bind = [=](const Client& client, const Problem& problem, const DeviceArguments& arguments,
                        KernelOptions options) {
    const Kernel kernel{name, function, options};
    const auto values = arguments_for<Parameters...>(arguments, std::index_sequence_for<Parameters...>{});
    const CubeCount count{problem.cube_count[0], problem.cube_count[1]};
    const CubeDim dim{problem.cube_dim[0], problem.cube_dim[1]};
    return [=] { std::apply([&](const auto&... value) { kernel.launch(client, count, dim, value...); }, values); };
  };
  return {name, bind};
}

Launch bind_kernel(const Client& client, const Problem& problem, const DeviceArguments& arguments,
                   KernelOptions options) {
  const std::map<std::string, Binder> binders{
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
