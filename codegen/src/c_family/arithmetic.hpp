#pragma once

#include <kiln/ir/function.hpp>

#include <span>

#include "c_family/expression.hpp"
#include "c_family/prelude.hpp"

namespace kiln::codegen::c_family {

// Spells constants and elementwise operations.
class Arithmetic {
 public:
  Arithmetic(Prelude& prelude, const Dialect& dialect, Math math)
      : prelude_(&prelude), dialect_(&dialect), math_(math) {}

  static Term literal(ir::Type type, ir::Bits bits);
  static bool has_plain_literal(ir::Type type, ir::Bits bits);  // One that can initialise a table.

  // `from` is the type of the last operand.
  Term apply(ir::Op op, ir::Type from, ir::Type to, std::span<const Term> operands);
  Term convert(ir::Type from, ir::Type to, const Term& value);

  // Whether the source may call a function of this name.
  static bool calls(std::string_view name);

 private:
  Term on_floats(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term on_integers(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term wrapping(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term count_bits(ir::Op op, ir::Type type, const Term& value);
  Term reinterpret(ir::Type from, ir::Type to, const Term& value);
  Term narrowed(ir::Type type, const Expression& promoted);

  Prelude* prelude_;
  const Dialect* dialect_;
  Math math_;
};

}  // namespace kiln::codegen::c_family
