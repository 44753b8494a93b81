#include <kiln/runtime/module.hpp>

#include "client_state.hpp"
#include "module_state.hpp"

namespace kiln {
namespace {

auto shared(runtime::ModuleState state) {
  return runtime::for_this_process(std::make_shared<const runtime::ModuleState>(std::move(state)));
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
  return shared({device_of(client).load(object), object.origin});
}
Module::State Module::load(const Client& client, const codegen::GpuImage& image) {
  return shared({device_of(client).load(image), image.origin});
}

}  // namespace kiln
