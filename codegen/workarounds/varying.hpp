// Passes for compilers that miscompile values which they believe to be uniform or evenly spaced across units. To *hide*
// such a value, a pass mixes in a zero that is computed from `unit_pos`. The compiler cannot tell that it is zero, and
// so must assume that the value differs between units.
#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Selects the loop variables whose initial values `hide_uniform_starts` hides.
enum class Starts : std::uint8_t {
  of_divergent_variables,  // Variables that start uniform, and come to differ between units.
  in_divergent_code,       // Uniform variables of a loop that only some units reach.
};

// Hides the initial value of the selected loop variables, if it is uniform. With `of_divergent_variables`, it also
// hides the results of each `if` whose condition differs between units.
Function hide_uniform_starts(const Function& function, Starts which);

// Hides the end of each `for` that differs between units. Knowing how such an end follows from the position, Intel's
// optimiser can copy parts of the loop into a shape that its vectoriser then gives up on.
Function hide_divergent_ends(const Function& function);

// Hides the index of each load from a buffer. This is for a driver that executes a load with a uniform address even
// when no unit is active. The cube must be more than one unit wide, or the driver would know the index to be uniform
// anyway.
Function hide_uniform_indices(const Function& function);

// For a driver that keeps uniform values in scalar registers, and mishandles them in two cases. It scales the operand
// of an f32 `sqrt` or `rsqrt` with an instruction that cannot read such a register. It also merges a plane's 64-bit
// `atomic_min` or `atomic_max` at one address with a scan that it cannot compile. This pass hides those operands and
// indices. The cube must have more than one unit.
Function hide_uniform_operands(const Function& function);

// For a compiler that wrongly treats a value as uniform when divergent paths, each with a uniform value, merge through
// memory or at a guard. This pass hides the result of a load with a divergent guard, and any value that only some units
// store to an array that the kernel also loads. It also hides indices into local arrays, because that compiler executes
// an access with a uniform index even when no unit is active.
Function hide_uniform_accesses(const Function& function);

// Hides the condition of each divergent `if` whose arms both reach its end. The compiler that needs
// `hide_uniform_accesses` would otherwise replace later uses of the condition by a phi of true and false, and treat
// that phi as uniform.
Function hide_conditions(const Function& function);

// For a vectoriser that merges two strided accesses to neighbouring elements into one, even if a conflicting access to
// the same memory lies between them. This pass hides the stride of each access that could be the last of such a
// sequence of three. `may_overlap` marks the buffers that may share memory with another.
Function hide_strides(const Function& function, const ResourceTable<bool>& may_overlap);

}  // namespace kiln::ir
