#include "runtime/devices/webgpu/pipeline.hpp"

namespace kiln::runtime::webgpu {

Pipeline::Pipeline(const Context& gpu, std::string_view source, codegen::WgslInterface own_interface)
    : interface(std::move(own_interface)) {
  const WGPUShaderSourceWGSL text{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = view(source)};
  const WGPUShaderModuleDescriptor of_module{.nextInChain = &text.chain};
  const Owned<WGPUShaderModule> module(gpu.wgpuDeviceCreateShaderModule(gpu.device(), &of_module),
                                       gpu.wgpuShaderModuleRelease);
  gpu.check("compile a shader");

  std::vector<WGPUBindGroupLayoutEntry> entries;
  const auto add = [&](WGPUBufferBindingType type) {
    entries.push_back(
        {.binding = static_cast<u32>(entries.size()), .visibility = WGPUShaderStage_Compute, .buffer = {.type = type}});
  };
  for (const codegen::WgslInterface::Binding& binding : interface.bindings)
    add(binding.writes ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage);
  if (!interface.arguments.fields.empty()) add(WGPUBufferBindingType_Uniform);
  const WGPUBindGroupLayoutDescriptor of_group{.entryCount = entries.size(), .entries = entries.data()};
  layout = {gpu.wgpuDeviceCreateBindGroupLayout(gpu.device(), &of_group), gpu.wgpuBindGroupLayoutRelease};

  WGPUBindGroupLayout group = layout.get();
  const WGPUPipelineLayoutDescriptor of_groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &group};
  const Owned<WGPUPipelineLayout> groups(gpu.wgpuDeviceCreatePipelineLayout(gpu.device(), &of_groups),
                                         gpu.wgpuPipelineLayoutRelease);
  const WGPUComputePipelineDescriptor of_pipeline{.layout = groups.get(),
                                                  .compute = {.module = module.get(), .entryPoint = view("main")}};
  handle = {gpu.wgpuDeviceCreateComputePipeline(gpu.device(), &of_pipeline), gpu.wgpuComputePipelineRelease};
  gpu.check("make a pipeline");
}

}  // namespace kiln::runtime::webgpu
