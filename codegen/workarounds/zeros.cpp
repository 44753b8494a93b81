#include "codegen/workarounds/zeros.hpp"

#include <algorithm>
#include <utility>

#include "codegen/workarounds/hidden_zero.hpp"
#include "ir/analysis/uniformity.hpp"
#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

bool is_float_arithmetic(const Node& node) {
  const Op op = node.op;
  return node.type.is_float() && (op == Op::add || op == Op::sub || op == Op::mul || op == Op::div || op == Op::fma);
}

// Arithmetic counts, since its own operands have been hidden.
bool is_opaque(const Function& function, const Node& node) {
  return is_float_arithmetic(node) || (has_resource(node.op) && function[node.resource()].is_parameter());
}

bool works_on_bits(Op op) {
  return op == Op::select || op == Op::bitcast || op == Op::neg || op == Op::abs || info(op).form == Form::classify;
}

Id without_sign(const Function& function, Id value) {
  while (function[value].op == Op::neg || function[value].op == Op::abs) value = function[value].operands[0];
  return value;
}

bool is_zero(const Node& constant) { return (constant.immediate & (constant.type.all_ones() >> 1)) == 0; }

bool multiplies_loads(const Function& function, const Node& node) {
  const auto is_loaded = [&](Id value) {
    while (function[value].op == Op::extract) value = function[value].operands[0];
    return is_access(function[value].op);
  };
  return node.op == Op::fma && is_loaded(node.operands[0]) && is_loaded(node.operands[1]);
}

bool needs_hiding(const Function& function, const Node& operand, const Node& user, Zeros which) {
  if (operand.op == Op::constant) return is_zero(operand) && is_float_arithmetic(user);
  if (has_resource(operand.op) && is_opaque(function, operand)) return false;
  if (which == Zeros::derivable && is_float_arithmetic(user)) return true;
  // Drivers regroup chains of `fma` too: Mesa makes `fma(x, a + b, c)` of `fma(x, a, fma(x, b, c))`. `Math::fast`
  // allows that in the kernel's own sums of products, though not in the expansion of a math function.
  const bool may_regroup = function.math == Math::fast && operand.op == Op::fma && multiplies_loads(function, user);
  return is_elementwise(operand.op) && operand.op != Op::bitcast && !may_regroup;
}

// The x of -x, 0 - x or x * -1.
Id negated_operand(const Function& function, const Node& node) {
  const auto is = [&](std::size_t index, Bits bits) { return function.constant(node.operands[index]) == bits; };
  if (node.op == Op::neg || (node.op == Op::mul && is(1, node.type.all_ones()))) return node.operands[0];
  if ((node.op == Op::sub && is(0, 0)) || (node.op == Op::mul && is(0, node.type.all_ones()))) return node.operands[1];
  return Id::none;
}

class FloatsOfPositions : public Rewriter {
 public:
  explicit FloatsOfPositions(const Function& function)
      : Rewriter(function),
        uniformity_(function, Structure(function)),
        is_loaded_(function.nodes.size()),
        zero_(loaded_zero()) {}

 private:
  Expr loaded_zero() {
    const ResourceId table = out().declare({.space = Space::table, .type = kU32, .length = 2, .contents = {0, 1}});
    const Expr index = Expr(out(), out().position(Op::unit_pos, Axis::linear)) & hidden_zero(out());
    return {out(), out().access(Op::load, table, {index.id()})};
  }

  void visit(Id id, const Node& node) override {
    copy(id, node);
    // The compiler turns a short `if` into a select, and a local array into values.
    const bool loads = is_access(node.op) && source()[node.resource()].space != Space::local;
    is_loaded_[id] = (loads && uniformity_.values[id] != Level::cube) ||
                     std::ranges::any_of(node.operands, [&](Id operand) { return is_loaded_[operand]; });
    if (node.op == Op::if_) {
      for (const Id result : node.results) hide(result, is_loaded_[id]);
    } else if (is_elementwise(node.op)) {
      hide(id, is_loaded_[id]);
    }
  }

  void hide(Id id, bool is_loaded) {
    is_loaded_[id] = is_loaded;
    const Type type = source()[id].type;
    if (is_loaded || !type.is_float() || uniformity_.values[id] == Level::cube) return;
    const Scalar word = type.as_unsigned().scalar;
    map(id, bitcast(bitcast({out(), mapped(id)}, word) | cast(zero_, word), type.scalar).id());
    is_loaded_[id] = true;
  }

  Uniformity uniformity_;
  NodeTable<bool> is_loaded_;  // The value depends on something that each unit has loaded for itself.
  Expr zero_;
};

}  // namespace

Function hide_operands(const Function& function, Zeros which) {
  // LLVM's time grows with the square of one value's uses, so a long kernel has many zeros.
  constexpr std::uint32_t kUsesOfAZero = 128;
  std::uint32_t uses = 0;
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!is_elementwise(node.op) || works_on_bits(node.op) || !out.type(node.operands[0]).is_float()) return Id::none;
    const Function& built = out.function();
    const bool may_cancel = node.operands.size() == 2 && node.op != Op::mul &&
                            without_sign(built, node.operands[0]) == without_sign(built, node.operands[1]);
    Ids operands = node.operands;
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const Node& source = built[without_sign(built, operands[index])];
      if (!may_cancel && !needs_hiding(built, source, node, which)) continue;
      const Expr value(out, operands[index]);
      const Expr bits = bitcast(value, value.type().as_unsigned().scalar);
      const Expr zero = cast(hidden_zero(out) * (1 + (uses++ / kUsesOfAZero)), bits.type().scalar);
      // Hidden in two ways, equal operands do not look equal.
      operands[index] = bitcast(index == 1 ? bits ^ zero : bits | zero, value.type().scalar).id();
    }
    return operands == node.operands ? Id::none : out.emit(node.op, node.type, std::move(operands));
  });
}

Function hide_zeros(const Function& function, Zeros which) {
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    const bool compares =
        which == Zeros::derivable && node.type.is_float() && (node.op == Op::min || node.op == Op::max);
    if (!is_float_arithmetic(node) && !compares) return Id::none;
    const Scalar scalar = node.type.scalar;
    Ids operands = node.operands;
    for (Id& operand : operands) {
      if (const std::optional<Bits> bits = out.function().constant(operand)) {
        if (!is_zero(out.function()[operand])) continue;
        operand =
            cast(bitcast(*bits == 0 ? hidden_zero(out) : hidden_zero(out) | 0x80000000U, Scalar::f32), scalar).id();
      } else if (which == Zeros::derivable && !compares && !is_opaque(out.function(), out.function()[operand])) {
        const Scalar word = node.type.as_unsigned().scalar;
        const Expr zero = cast(hidden_zero(out), word);
        operand = bitcast(bitcast({out, operand}, word) | zero, scalar).id();
      }
    }
    return operands == node.operands ? Id::none : out.emit(node.op, std::move(operands));
  });
}

Function hide_masks(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const bool may_merge = node.op == Op::bit_or || node.op == Op::bit_xor || node.op == Op::add;
    if (!may_merge || !node.type.is_integer() || node.type.width() < 32) return Id::none;
    Ids operands = node.operands;
    for (Id& operand : operands) {
      const Node& masked = out.function()[operand];
      const auto is_constant = [&](Id id) { return out.function().constant(id).has_value(); };
      if (masked.op != Op::bit_and) continue;
      Ids parts = masked.operands;
      Id* mask = std::ranges::find_if(parts, is_constant);
      if (mask == parts.end()) continue;
      *mask = (Expr(out, *mask) + cast(hidden_zero(out), node.type.scalar)).id();
      operand = out.emit(Op::bit_and, std::move(parts));
      return out.emit(node.op, std::move(operands));
    }
    return Id::none;
  });
}

Function hide_signed_integers(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const auto hidden = [&](Id value) { return (Expr(out, value) | cast(hidden_zero(out), node.type.scalar)).id(); };
    if (!node.type.is_integer()) return Id::none;
    if (node.op == Op::abs && node.type.is_signed()) return out.emit(Op::abs, {hidden(node.operands[0])});
    const bool extends_sign = node.op == Op::cast && node.type.width() == 64 && out.type(node.operands[0]) == kI32;
    return extends_sign ? hidden(out.emit(Op::cast, node.type, node.operands)) : Id::none;
  });
}

Function hide_shift_counts(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const bool is_wide_shift = (node.op == Op::shl || node.op == Op::shr) && node.type.width() == 64;
    if (!is_wide_shift || out.function().constant(node.operands[1])) return Id::none;
    const Expr count = Expr(out, node.operands[1]) | cast(hidden_zero(out), node.type.scalar);
    return out.emit(node.op, {node.operands[0], count.id()});
  });
}

Function hide_negations(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const Id negated = node.type.is_integer() ? negated_operand(out.function(), node) : Id::none;
    if (negated == Id::none || out.function().constant(negated)) return Id::none;
    return (cast(hidden_zero(out), node.type.scalar) - Expr(out, negated)).id();
  });
}

Function hide_shifted_products(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if (node.op != Op::shr || node.type.width() != 64) return Id::none;
    const Node* shifted = &out.function()[node.operands[0]];
    while (shifted->op == Op::cast || shifted->op == Op::bitcast) shifted = &out.function()[shifted->operands[0]];
    if (shifted->op != Op::mul) return Id::none;
    // Negated, the zero seems able to set any bit, and so the shift cannot discard it.
    const Expr product = Expr(out, node.operands[0]) | -cast(lasting_zero(out), node.type.scalar);
    return out.emit(Op::shr, {product.id(), node.operands[1]});
  });
}

Function hide_nans(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if (node.type != kF32 && node.type != kF64) return Id::none;
    const Scalar word = node.type.as_unsigned().scalar;
    // Negated, the zero seems able to flip any bit.
    const auto hidden = [&](Expr bits) {
      return bitcast(bits ^ -cast(lasting_zero(out), word), node.type.scalar).id();
    };
    if (is_math_function(node.op)) {
      Ids operands;
      for (const Id operand : node.operands) operands.push_back(hidden(bitcast(Expr(out, operand), word)));
      return out.emit(node.op, std::move(operands));
    }
    if (node.op != Op::constant || evaluate(Op::is_nan, Scalar::boolean, node.type.scalar, node.immediate) == 0)
      return Id::none;
    return hidden(Expr(out, out.constant({word}, node.immediate)));
  });
}

Function hide_floats_of_positions(const Function& function) {
  const bool has_barrier =
      std::ranges::any_of(function.nodes, [](const Node& node) { return info(node.op).effect == Effect::barrier; });
  return has_barrier ? FloatsOfPositions(function).run() : function;
}

}  // namespace kiln::ir
