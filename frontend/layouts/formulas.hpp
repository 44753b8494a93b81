#pragma once

#include <kiln/frontend/any_layout.hpp>

#include <string>
#include <vector>

// What the layouts' traces and launches share.
namespace kiln::detail {

using Values = std::vector<Value>;

inline Value word(u64 number, SourceLine at) { return constant(ir::Scalar::u32, number, at); }

// The next extent of a launch, or the next `count`, as u32.
Value read_extent(ParameterReader& reader, const std::string& name = {});
Values read_extents(ParameterReader& reader, std::size_t count);

// "[2, 3]".
std::string listed(const TensorDims& dims);

// Completes "the axes ...". Empty if they can permute such a layout.
std::string fault_in_axes(const TensorDims& axes, std::size_t rank, u64 line_size);

// Each refuses a launch. `what` is the number's name in the message.
void check_whole_lines(const KernelLauncher& launcher, u64 number, u64 line_size, std::string_view what);
void check_fits_u32(const KernelLauncher& launcher, u64 number, std::string_view what);

}  // namespace kiln::detail
