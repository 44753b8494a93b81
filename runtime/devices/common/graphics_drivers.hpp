#pragma once

#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string_view>

namespace kiln::runtime {

// The drivers that kiln knows faults of. The `vulkan` and `webgpu` devices both meet them.
enum class GraphicsDriver : std::uint8_t { other, lavapipe, radv, swiftshader };

// Adds the driver's workarounds and limits to a target. `version` is any text in which the driver names itself, such as
// "Mesa 22.3.6 (LLVM 15.0.6)". `by_address` says that shaders reach buffers by their device addresses, as only those
// of the `vulkan` device do.
void adapt_to_driver(codegen::Target& target, GraphicsDriver driver, std::string_view version, bool by_address);

}  // namespace kiln::runtime
