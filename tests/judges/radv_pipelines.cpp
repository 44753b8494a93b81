// Has a Vulkan driver compile kernels, and runs none of them: radv_pipelines sound|faulty|trusting PLANE_DIM
// FILE.kir... `faulty` plants a fault in each, and `trusting` leaves out kiln's way around the driver's own faults.
//
// This is for RADV's null device, which has AMD's real compiler but crashes when work is submitted. A kiln client
// submits work to learn about its device, so this program uses the parts of the runtime that lie below the client.
#include <kiln/ir/text.hpp>
#include <kiln/runtime/element_types.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <spirv/unified1/spirv.hpp>

#include <string>
#include <vector>

#include "codegen/targets/spirv/compiler.hpp"
#include "ir/pipeline.hpp"
#include "runtime/devices/vulkan/pipeline.hpp"
#include "support/files.hpp"

namespace kiln::runtime::vulkan {
namespace {

constexpr u64 kMaxFileBytes = u64{1} << 26;

// Turns each unsigned comparison into a sum, so that the kernel branches on a number where it needs a bool.
void plant_fault(std::vector<u32>& words) {
  constexpr std::size_t kHeaderWords = 5;
  for (std::size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    if ((words[at] & spv::OpCodeMask) == spv::OpULessThan) words[at] = (words[at] & ~spv::OpCodeMask) | spv::OpIAdd;
  }
}

class Radeon {
 public:
  Radeon() : vk_(open()) {
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, vk_.adapter.push_constant_bytes()};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
    layout_ = create<PipelineLayout>(vk_, vk_.vkCreatePipelineLayout, info, "vkCreatePipelineLayout");
  }

  // `is_usual` chooses the code of a usual launch, and otherwise the code that assumes nothing of its buffers.
  void compile(const ir::Function& function, u32 plane_dim, bool is_usual, std::string_view mode) const {
    codegen::Target target = vk_.adapter.target(plane_dim);
    target.workarounds.mishandles_uniform_operands &= mode != "trusting";
    const Specialisation assumed{.buffers = {1024, {is_usual, is_usual}}, .large_buffers = !is_usual};
    codegen::SpirvModule module =
        codegen::spirv::compile_module(function, target, {.specialisation = assumed, .wants_source = false}).repr;
    if (mode == "faulty") plant_fault(module.words);
    const auto planes = static_cast<u32>((function.cube_dim.units() + plane_dim - 1) / plane_dim);
    std::string binary;
    create_pipeline(vk_, module.words, layout_.get(), {module.uses_planes ? plane_dim : 0, planes}, binary);
  }

 private:
  static Context open() {
    auto instance = std::make_unique<Instance>();
    const Adapter adapter = find_adapters(*instance).front();
    return {std::move(instance), adapter};
  }

  Context vk_;
  PipelineLayout layout_;
};

// The driver writes its complaints to the standard error, so a line there says which kernel they are about.
void compile_all(const std::vector<std::string>& arguments) {
  const Radeon radeon;
  const auto plane_dim = static_cast<u32>(std::stoul(arguments.at(1)));
  for (std::size_t index = 2; index < arguments.size(); ++index) {
    const std::string& path = arguments[index];
    fmt::print(stderr, "Compiling {}\n", path);
    const std::string text = kiln::support::read_file(path, kMaxFileBytes);
    // Half of the kernels get each kind of code, and a kernel gets the same kind when it is compiled alone.
    const bool is_usual = text.size() % 2 == 0;
    try {
      radeon.compile(ir::prepare(ir::parse(text, path)), plane_dim, is_usual, arguments[0]);
    } catch (const Error& error) {
      fmt::print(stderr, "Refused: {}\n", error.what());
    }
  }
}

}  // namespace
}  // namespace kiln::runtime::vulkan

int main(int argc, char** argv) try {
  kiln::runtime::vulkan::compile_all({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
