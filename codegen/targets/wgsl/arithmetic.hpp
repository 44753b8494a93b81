#pragma once

#include <kiln/ir/function.hpp>

#include <span>

#include "codegen/emit/c_family/expression.hpp"
#include "codegen/targets/wgsl/helpers.hpp"

namespace kiln::codegen::wgsl {

using c_family::Expression;
using c_family::Term;

// Spells operations on scalars of 32 and 64 bits. A type has the same name in WGSL as in the IR. An operation must have
// an operand that is not constant, or WGSL would evaluate it, and refuse an overflow.
class Arithmetic {
 public:
  Arithmetic(Helpers& helpers, Math math) : helpers_(&helpers), math_(math) {}

  Term literal(ir::Type type, ir::Bits bits);

  // Whether `literal` is a constant expression.
  static bool has_plain_literal(ir::Type type, ir::Bits bits);

  Term convert(ir::Type from, ir::Type to, const Term& value);
  Term reinterpret(ir::Type from, ir::Type to, const Term& value);

  // `from` is the type of the last operand.
  Term apply(ir::Op op, ir::Type from, ir::Type to, std::span<const Term> operands);

 private:
  Term on_floats(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term on_integers(ir::Op op, ir::Type type, std::span<const Term> operands);

  Helpers* helpers_;
  Math math_;
};

}  // namespace kiln::codegen::wgsl
