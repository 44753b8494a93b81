#pragma once

#include <kiln/ir/function.hpp>

#include <string_view>

namespace kiln::codegen {

// Each throws an `Error`, at the first line that needs the feature, saying that `target` lacks it. `name` is what the
// target's documents call it.
void refuse_f64(const ir::Function& function, std::string_view name, std::string_view target);
void refuse_64_bit_atomics(const ir::Function& function, std::string_view name, std::string_view target);

}  // namespace kiln::codegen
