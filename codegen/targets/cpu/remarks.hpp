#pragma once

#include "codegen/targets/cpu/emit/memory.hpp"

// What the CPU compiler tells a transcript. The first two do nothing for a plan that has none.
namespace kiln::codegen::cpu {

// Masks, guards, atomics and slow operations.
void remark_on_plan(const Plan& plan);

void remark_on_move(const Plan& plan, const ir::Node& access, std::optional<std::int64_t> stride, Memory::Move move);

// From LLVM's assembly, for the function that most cubes run.
void count_resources(std::string_view assembly, const std::string& symbol, const InstructionSet& isa,
                     Transcript& transcript);

}  // namespace kiln::codegen::cpu
