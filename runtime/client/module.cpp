#include <kiln/ir/function.hpp>
#include <kiln/runtime/module.hpp>

#include "runtime/client/client_state.hpp"
#include "runtime/client/module_state.hpp"
#include "runtime/devices/common/driver_call.hpp"

namespace kiln {
namespace {

// `load(device)` gives the module's state.
template <class Load>
auto load_on(const Client& client, const Load& load) {
  runtime::Device& device = *runtime::state_of(client).device;
  return runtime::call_compiler(
      device, 0, [&] { return runtime::for_this_process(std::make_shared<const runtime::ModuleState>(load(device))); });
}

template <class Code>
auto load_own(const Client& client, const Code& code) {
  return load_on(client, [&](runtime::Device& device) {
    check_local_room(*code.origin.function, device);
    std::shared_ptr<const runtime::DeviceKernel> kernel = device.load(code);
    if (const auto& watcher = runtime::state_of(client).watcher)
      watcher->introduce(*kernel, code.origin.function->name, code.origin.function);
    return runtime::ModuleState{std::move(kernel), code.origin};
  });
}

}  // namespace

Module Module::from_source(const Client& client, const std::string& source, const std::vector<std::string>& options) {
  return {client, load_on(client, [&](runtime::Device& device) {
            return runtime::ModuleState{.foreign = device.load_source(source, options)};
          })};
}

Module Module::from_binary(const Client& client, std::string_view image) {
  return {client, load_on(client, [&](runtime::Device& device) {
            return runtime::ModuleState{.foreign = device.load_binary(image)};
          })};
}

Module::State Module::load(const Client& client, const codegen::CpuObject& object) { return load_own(client, object); }
Module::State Module::load(const Client& client, const codegen::GpuImage& image) { return load_own(client, image); }

}  // namespace kiln
