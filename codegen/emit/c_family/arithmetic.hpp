#pragma once

#include <kiln/ir/function.hpp>

#include <span>

#include "codegen/emit/c_family/expression.hpp"
#include "codegen/emit/c_family/prelude.hpp"

namespace kiln::codegen::c_family {

// Spells constants and elementwise operations.
class Arithmetic {
 public:
  explicit Arithmetic(Prelude& prelude) : prelude_(&prelude) {}

  Term literal(ir::Type type, ir::Bits bits);
  static bool has_plain_literal(ir::Type type, ir::Bits bits);  // One that can initialise a table.

  // `from` is the type of the last operand.
  Term apply(ir::Op op, ir::Type from, ir::Type to, std::span<const Term> operands);
  Term convert(ir::Type from, ir::Type to, const Term& value);

  // By the dialect's row. What is narrower than 32 bits is widened for it, and the result narrowed again.
  Term spell(ir::Op op, ir::Type type, std::span<const Term> operands, Prelude::Detail detail = {});

  // Whether the source may call a function of this name.
  static bool calls(std::string_view name);

 private:
  Term on_floats(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term on_integers(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term wrapping(ir::Op op, ir::Type type, std::span<const Term> operands);
  Term reinterpret(ir::Type from, ir::Type to, const Term& value);
  Expression cast(ir::Type type, const Expression& value);
  Term narrowed(ir::Type type, const Expression& promoted);

  Prelude* prelude_;
};

}  // namespace kiln::codegen::c_family
