// Runs the `.cl` files on an OpenCL device.

#include <CL/opencl.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <type_traits>

#include "benchmarks/runner.hpp"

namespace kiln::benchmarks {
namespace {

// The preamble of `kernels.cl` and one kernel, so that a compile time is that kernel's alone.
std::string kernel_source(const std::string& name) {
  std::ostringstream stream;
  stream << std::ifstream(KILN_OPENCL_KERNELS "/kernels.cl").rdbuf();
  for (const auto& file : std::filesystem::directory_iterator(KILN_OPENCL_KERNELS "/applications")) {
    if (file.path().extension() == ".cl") stream << std::ifstream(file.path()).rdbuf();
  }
  const std::string text = stream.str();
  const std::size_t at = text.find(fmt::format(" void {}(", name));
  if (at == std::string::npos) throw std::runtime_error(fmt::format("{} has no kernel {}", KILN_OPENCL_KERNELS, name));
  const std::size_t begin = text.rfind("\nkernel ", at);
  const std::size_t end = text.find("\n}", at) + 2;
  return text.substr(0, text.find("\nkernel ")) + text.substr(begin, end - begin);
}

// The bindings' own exceptions say only which call failed.
template <class F>
auto with_error_codes(const F& function) try {
  return function();
} catch (const cl::BuildError& error) {
  throw std::runtime_error(fmt::format("an OpenCL kernel does not compile:\n{}", error.getBuildLog().at(0).second));
} catch (const cl::Error& error) {
  throw std::runtime_error(fmt::format("{} failed with OpenCL error {}", error.what(), error.err()));
}

template <class T>
constexpr bool kIsScalar = std::is_arithmetic_v<std::remove_cvref_t<T>>;

class OpenClJob : public Job {
 public:
  OpenClJob(const cl::Context& context, const cl::CommandQueue& queue, const Problem& problem)
      : context_(context),
        queue_(queue),
        name_(problem.kernel),
        source_(kernel_source(problem.kernel)),
        global_(problem.cube_count[0] * problem.cube_dim[0], problem.cube_count[1] * problem.cube_dim[1]),
        local_(problem.cube_dim[0], problem.cube_dim[1]) {
    for (const Argument& argument : problem.arguments) {
      std::visit([&](const auto& value) { arguments_.emplace_back(upload(value)); }, argument);
    }
  }

  void launch() override {
    with_error_codes([&] {
      if (kernel_() == nullptr) compile();
      queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, global_, local_);
    });
  }

  void wait() override {
    with_error_codes([&] { queue_.finish(); });
  }

  void read(std::size_t index, Argument& contents) override {
    const auto download = [&](auto& values) {
      if constexpr (!kIsScalar<decltype(values)>) {
        queue_.enqueueReadBuffer(std::get<cl::Buffer>(arguments_[index]), CL_TRUE, 0, values.size() * sizeof(values[0]),
                                 values.data());
      }
    };
    with_error_codes([&] { std::visit(download, contents); });
  }

 private:
  using DeviceArgument = std::variant<float, std::uint32_t, cl::Buffer>;

  template <class T>
  DeviceArgument upload(const T& value) {
    if constexpr (kIsScalar<T>) {
      return value;
    } else {
      const std::size_t bytes = value.size() * sizeof(value[0]);
      cl::Buffer buffer(context_, CL_MEM_READ_WRITE, bytes);
      queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, value.data());
      return buffer;
    }
  }

  // No option relaxes OpenCL's full precision. Sub-groups need a newer language than the default.
  void compile() {
    const cl::Program program(context_, source_);
    program.build(source_.find("sub_group") != std::string::npos ? "-cl-std=CL3.0" : "");
    kernel_ = cl::Kernel(program, name_.c_str());
    for (cl_uint index = 0; index < arguments_.size(); ++index) {
      std::visit([&](const auto& value) { kernel_.setArg(index, value); }, arguments_[index]);
    }
  }

  cl::Context context_;
  cl::CommandQueue queue_;
  std::string name_;
  std::string source_;
  cl::NDRange global_;
  cl::NDRange local_;
  std::vector<DeviceArgument> arguments_;
  cl::Kernel kernel_;
};

// Devices are numbered across all platforms.
cl::Device find_device(const std::string& number) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  int seen = 0;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (number.empty() || number == std::to_string(seen++)) return device;
    }
  }
  throw std::runtime_error(fmt::format("there is no OpenCL device '{}'; there are {}, numbered from 0", number, seen));
}

class OpenClRunner : public Runner {
 public:
  explicit OpenClRunner(const std::string& device)
      : device_(find_device(device)), context_(device_), queue_(context_, device_) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("{}, driver {}, {} threads", device_.getInfo<CL_DEVICE_NAME>(),
                       device_.getInfo<CL_DRIVER_VERSION>(), device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  }

  std::unique_ptr<Job> upload(const Problem& problem) override {
    return with_error_codes([&] { return std::make_unique<OpenClJob>(context_, queue_, problem); });
  }

 private:
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) {
  return with_error_codes([&] { return std::make_unique<OpenClRunner>(settings.device); });
}

}  // namespace kiln::benchmarks
