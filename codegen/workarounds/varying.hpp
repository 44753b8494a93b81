// Passes for compilers that go wrong on values which they take for uniform or evenly spaced. Each mixes into such
// values a zero that is made from `unit_pos`, and that the compiler cannot tell is zero.
#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

enum class Starts : std::uint8_t {
  of_divergent_variables,  // Those that differ between units only by the branches that they took.
  in_divergent_code,       // Of a loop that only some units reach, which looks as if all made its trips together.
};

// Hides the start of a loop's variable, where that is the same in all units. The first kind includes what a divergent
// `if` gives.
Function hide_uniform_starts(const Function& function, Starts which);

// Hides the index of each load from a buffer. This is for a driver that makes a load even where no unit is active, if
// it can tell that the address is the same in all of them. The cube must be more than one unit wide, or the driver
// could tell all the same.
Function hide_uniform_indices(const Function& function);

// For a driver that keeps uniform values in scalar registers, and mishandles them in two places. It scales the operand
// of an f32 `sqrt` or `rsqrt` by an instruction that cannot read such a register. And it merges a plane's
// 64-bit `atomic_min` or `atomic_max` at one address by a scan that it cannot compile. This hides those operands and
// indices. The cube must have more than one unit.
Function hide_uniform_operands(const Function& function);

// For a compiler that takes a value for uniform if each path to it gives a uniform one, where the paths meet in memory
// or at a guard. This hides what a load with a divergent guard gives, and what only some units store to an array that
// the kernel also loads. It hides indices into local arrays too, since that compiler makes such an access even where no
// unit wants it, if it takes the index for uniform.
Function hide_uniform_accesses(const Function& function);

// Hides the condition of each divergent `if` whose arms meet again. That same compiler would otherwise replace the
// condition's later uses by a value that is true from one arm and false from the other, and take that for uniform.
Function hide_conditions(const Function& function);

// For a vectoriser that merges strided accesses to neighbouring elements into one, though the unit may use such an
// element between them. This hides the stride of each access that could be the last of those three. `may_overlap`
// marks the buffers that may share memory with another.
Function hide_strides(const Function& function, const ResourceTable<bool>& may_overlap);

}  // namespace kiln::ir
