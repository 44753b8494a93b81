#pragma once

#include <kiln/ir/type.hpp>

#include <span>
#include <string>
#include <string_view>

// The text of a `print` or a `fail`: `{}` or `{:spec}` for each value, and `{{` and `}}` for braces.
namespace kiln::ir {

// Completes "`print` ...". Empty if the text suits values of these types.
std::string fault_in_message(std::string_view text, std::span<const Type> types);

// `lanes` has the lanes of one value after another.
std::string format_message(std::string_view text, std::span<const Type> types, std::span<const Bits> lanes);

}  // namespace kiln::ir
