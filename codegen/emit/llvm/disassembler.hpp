#pragma once

#include <kiln/ir/text.hpp>

#include <string_view>

#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen {

// The code of a linked ELF file that a vendor's compiler made of a transcript's function, with its debug lines.
ir::Listing disassemble(std::string_view file, const MachineName& machine);

}  // namespace kiln::codegen
