#pragma once

#include <kiln/codegen/control_flow_limits.hpp>
#include "ir/pipeline.hpp"

#include <string>
#include <string_view>

// How SPIR-V and WGSL keep within a driver's `ControlFlowLimits`.
namespace kiln::codegen {

// Whether the cube must be padded to a multiple of a vector's `lanes`, for a driver that limits trips. Such a driver
// runs the spare lanes at the end of a row on loads that give zero, so they might spend all the trips in one loop.
bool spare_lanes_may_spend_trips(const ir::Function& function, std::uint32_t lanes, const ControlFlowLimits& limits);

// Rewrites a function that has been through `expand_shader_arithmetic`. `language_nesting` is how deeply the language
// itself lets branches and loops nest.
//
// If the driver may cut the kernel's loops short, the kernel gains the parameter of `ir::report_cut_loops`. The result
// then has an error message for each outermost loop, each ended by a null character. Otherwise it is empty.
std::string limit_control_flow(ir::Pipeline& pipeline, std::string_view target, const ControlFlowLimits& limits,
                               std::uint32_t language_nesting = ControlFlowLimits::kNone);

// Throws an `Error`, with the C++ line, if the finished function still nests too deeply for `target`. Only loops can.
void check_nesting(const ir::Function& function, std::string_view target, const ControlFlowLimits& limits,
                   std::uint32_t language_nesting = ControlFlowLimits::kNone);

}  // namespace kiln::codegen
