#include <kiln/ir/function.hpp>
#include <kiln/runtime/module.hpp>

#include "client_state.hpp"
#include "module_state.hpp"

namespace kiln {
namespace {

auto shared(runtime::ModuleState state) {
  return runtime::for_this_process(std::make_shared<const runtime::ModuleState>(std::move(state)));
}

auto own(const Client& client, std::shared_ptr<const runtime::DeviceKernel> kernel, const codegen::Origin& origin) {
  if (const auto& watcher = runtime::state_of(client).watcher)
    watcher->introduce(*kernel, origin.function->name, origin.function);
  return shared({std::move(kernel), origin});
}

runtime::Device& device_of(const Client& client) { return *runtime::state_of(client).device; }

}  // namespace

Module Module::from_source(const Client& client, const std::string& source, const std::vector<std::string>& options) {
  return {client, shared({.foreign = device_of(client).load_source(source, options)})};
}

Module Module::from_binary(const Client& client, std::string_view image) {
  return {client, shared({.foreign = device_of(client).load_binary(image)})};
}

Module::State Module::load(const Client& client, const codegen::CpuObject& object) {
  return own(client, device_of(client).load(object), object.origin);
}
Module::State Module::load(const Client& client, const codegen::GpuImage& image) {
  return own(client, device_of(client).load(image), image.origin);
}

}  // namespace kiln
