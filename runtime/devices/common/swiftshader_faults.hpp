#pragma once

#include <kiln/codegen/target.hpp>

namespace kiln::runtime {

// SwiftShader runs four units as the lanes of a vector, and only a phi keeps its value in a lane that has left a loop.
// Its optimiser first removes each phi that has one input, so a loop with one exit loses its results. The `vulkan` and
// `webgpu` devices both meet this.
inline constexpr codegen::ControlFlowLimits kSwiftShaderControlFlow{.keeps_loop_results = false};

}  // namespace kiln::runtime
