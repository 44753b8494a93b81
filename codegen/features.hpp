#pragma once

#include <kiln/ir/function.hpp>

#include <functional>
#include <string_view>

namespace kiln::codegen {

// Throws the `Error` that says that `target` lacks a feature. Its name is what the target's documents call it.
[[noreturn]] void refuse(const ir::Function& function, ir::Location where, std::string_view feature,
                         std::string_view target);

// Refuses the first node for which `lacking` names a feature, but prefers one whose line is known.
void refuse_lacking(const ir::Function& function, std::string_view target,
                    const std::function<std::string_view(const ir::Node&)>& lacking);

void refuse_f64(const ir::Function& function, std::string_view name, std::string_view target);
void refuse_64_bit_atomics(const ir::Function& function, std::string_view name, std::string_view target);

}  // namespace kiln::codegen
