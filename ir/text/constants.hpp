#pragma once

#include <kiln/ir/type.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace kiln::ir {

// The shortest text that reads back as the same bits, in any locale. An unusual NaN is written as its bits in hex.
std::string constant_text(Scalar scalar, Bits bits);

// Nothing unless the whole text is a value of the type. `0x` introduces any number's bits.
std::optional<Bits> parse_constant(Scalar scalar, std::string_view text);

}  // namespace kiln::ir
