#pragma once

#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string>

#include "ir/pipeline.hpp"

// Keeps a kernel's branches and loops within the target's `nesting`, `mask_stack_depth` and `loop_trips`.
namespace kiln::codegen {

// Whether the cube must be padded to a multiple of the driver's vector width, `lanes`. A driver that limits loop
// iterations also runs the spare lanes at the end of a row, with loads that give zero. Those lanes might stay in a loop
// and use up the whole budget.
bool spare_lanes_may_spend_trips(const ir::Function& function, std::uint32_t lanes, const Limits& limits);

// Runs the passes that the target's limits call for, on a function that has been through `scalarise_lines`.
//
// If the driver may cut the kernel's loops short, the kernel gains the parameter that `ir::report_cut_loops` adds. The
// result then holds an error message for each outermost loop, each ended by a null character. Otherwise it is empty.
std::string limit_control_flow(ir::Pipeline& pipeline, const Target& target);

// Throws an `Error` that names the C++ line if the finished function still nests too deeply. Only loops can cause that,
// since deep branches have been flattened.
void check_nesting(const ir::Function& function, const Target& target);

}  // namespace kiln::codegen
