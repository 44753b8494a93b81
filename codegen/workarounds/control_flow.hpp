#pragma once

#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string>

#include "ir/pipeline.hpp"

// Keeps a kernel's branches and loops within the target's `nesting`, `mask_stack_depth` and `loop_trips`.
namespace kiln::codegen {

// Whether the cube must be padded to a multiple of a vector's `lanes`, for a driver that limits trips. Such a driver
// runs the spare lanes at the end of a row on loads that give zero, so they might spend all the trips in one loop.
bool spare_lanes_may_spend_trips(const ir::Function& function, std::uint32_t lanes, const Limits& limits);

// Rewrites a function that has been through `scalarise_lines`.
//
// If the driver may cut the kernel's loops short, the kernel gains the parameter of `ir::report_cut_loops`. The result
// then has an error message for each outermost loop, each ended by a null character. Otherwise it is empty.
std::string limit_control_flow(ir::Pipeline& pipeline, const Target& target);

// Throws an `Error`, with the C++ line, if the finished function still nests too deeply. Only loops can.
void check_nesting(const ir::Function& function, const Target& target);

}  // namespace kiln::codegen
