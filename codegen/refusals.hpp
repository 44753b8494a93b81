#pragma once

#include <kiln/codegen/target.hpp>
#include <kiln/ir/function.hpp>

#include <cstdint>
#include <string_view>

// Each function throws an `Error` that names the limit or the feature, the target, and the C++ line if one is at fault.
namespace kiln::codegen {

// The cube's units and its shared memory, where arrays that are used at different times count once.
void check_cube_limits(const ir::Function& function, const Target& target);

// For a language in which no two shared arrays can have the same storage. Each is counted in steps of `granule` bytes.
// Gives their bytes.
std::uint64_t check_separate_shared_limit(const ir::Function& function, const Target& target, std::uint32_t granule);

void check_local_limits(const ir::Function& function, const Target& target);

void check_argument_limit(const ir::Function& function, const Target& target, std::uint32_t bytes);

// Refuses a kernel that needs one of the `Features` that the target lacks.
void check_features(const ir::Function& function, const Target& target);

// For a language whose signature names the type of each parameter, even of one that the kernel does not use.
void check_parameter_types(const ir::Function& function, const Target& target);

[[noreturn]] void refuse_feature(const ir::Function& function, ir::Location where, std::string_view feature,
                                 const Target& target);

}  // namespace kiln::codegen
