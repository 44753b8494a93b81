#pragma once

#include <kiln/targets/wgsl.hpp>

#include "codegen/back_end.hpp"
#include "codegen/expansions/words.hpp"

// How a kernel's buffers become a shader's storage bindings.
namespace kiln::codegen::wgsl {

using Placements = ir::ResourceTable<ir::ArrayPlacement>;

// Buffers that share a binding have their home in the first that is accessed, or in the first that is written.
Placements place_arrays(const ir::Function& function, const CompileOptions& options);

// The buffers whose bindings are only read.
ir::ResourceTable<bool> find_read_bindings(const ir::Function& function, const Placements& placements);

// For a legalised function. Throws an `Error` if it has more bindings than the target allows.
WgslInterface find_interface(const ir::Function& lowered, const Target& target, const CompileOptions& options,
                             std::string cut_loop_errors);

}  // namespace kiln::codegen::wgsl
