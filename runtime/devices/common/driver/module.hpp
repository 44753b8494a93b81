#pragma once

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "runtime/devices/common/driver/interior.hpp"
#include "runtime/devices/common/driver/streams.hpp"

namespace kiln::runtime::driver {

// What both vendors let a kernel take.
inline constexpr u32 kMaxArgumentBytes = 4096;

template <class Gpu>
struct Kernel final : DeviceKernel {
  std::shared_ptr<const DeviceModule> module;
  typename Gpu::Api::Function function = nullptr;
  codegen::ArgumentLayout arguments;
  std::optional<CubeDim> block;  // Nothing where the launch gives it, and the shared bytes.
  u32 shared_bytes = 0;
  InteriorBoxes interior;
  typename Gpu::Api::Function interior_function = nullptr;  // For a launch in which no cube is at an edge.
};

template <class Gpu>
class Module final : public DeviceModule, public std::enable_shared_from_this<Module<Gpu>> {
 public:
  using Api = typename Gpu::Api;

  // The image is kept, since HIP reads it when a function is first used.
  Module(std::shared_ptr<Streams<Gpu>> streams, std::string_view image)
      : streams_(std::move(streams)), gpu_(streams_->gpu().get()), image_(gpu_->checked_image(image)) {
    const typename Gpu::Scope scope(*gpu_);
    handle_ = Gpu::load(image_);
  }

  ~Module() override {
    streams_->wait_quietly();
    const typename Gpu::Scope scope(*gpu_);
    Api::get().module_unload.quietly(handle_);
  }

  [[nodiscard]] std::vector<ParameterPlace> signature(const std::string& name) const override {
    const typename Gpu::Scope scope(*gpu_);
    return Gpu::signature(find(name), image_, name);
  }

  [[nodiscard]] std::shared_ptr<const DeviceKernel> kernel(const std::string& name,
                                                           codegen::ArgumentLayout arguments) const override {
    if (arguments.bytes > kMaxArgumentBytes) {
      throw Error(fmt::format("kernel {:?}: {} bytes of arguments exceed the limit of {}", name, arguments.bytes,
                              kMaxArgumentBytes));
    }
    return make_kernel(name, std::move(arguments), true);
  }

  [[nodiscard]] std::shared_ptr<const DeviceKernel> own_kernel(const std::string& name,
                                                               codegen::ArgumentLayout arguments, CubeDim block,
                                                               u32 shared_bytes,
                                                               codegen::InteriorSearch interior) const {
    const auto own = make_kernel(name, std::move(arguments), shared_bytes > 0);
    own->block = block;
    own->shared_bytes = shared_bytes;
    own->interior_function =
        interior.symbol.empty() ? own->function : make_kernel(interior.symbol, {}, shared_bytes > 0)->function;
    own->interior.set_search(std::move(interior));
    return own;
  }

 private:
  [[nodiscard]] typename Api::Function find(const std::string& name) const {
    typename Api::Function function = nullptr;
    const auto result = Api::get().module_function.raw(&function, handle_, name.c_str());
    if (result == Api::kNotFound) {
      throw Error(fmt::format("the module has no kernel {:?} ({}); one that is not extern \"C\" has a mangled name",
                              name, Api::get().explain(result)));
    }
    Api::get().module_function.check(result);
    return function;
  }

  [[nodiscard]] std::shared_ptr<Kernel<Gpu>> make_kernel(const std::string& name, codegen::ArgumentLayout arguments,
                                                         bool has_dynamic_shared) const {
    const typename Gpu::Scope scope(*gpu_);
    auto made = std::make_shared<Kernel<Gpu>>();
    made->module = this->shared_from_this();
    made->function = find(name);
    made->arguments = std::move(arguments);
    if (has_dynamic_shared) gpu_->allow_all_shared_memory(made->function);
    return made;
  }

  std::shared_ptr<Streams<Gpu>> streams_;
  const Gpu* gpu_;
  std::string image_;
  typename Api::Module handle_ = nullptr;
};

}  // namespace kiln::runtime::driver
