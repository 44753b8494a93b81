#include "codegen/expansions/small_floats.hpp"

#include <algorithm>

#include "codegen/expansions/math/support.hpp"
#include "codegen/expansions/small_conversions.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

Type as_bits(Type type) { return type.is_small_float() ? type.as_unsigned() : type; }

class SmallFloats : public Rewriter {
 public:
  SmallFloats(const Function& function, const SmallFloatSupport& is_native)
      : Rewriter(function), is_native_(&is_native) {
    for (Resource& resource : target().resources) resource.type = as_bits(resource.type);
    walk(function, [&](Id, const Node& node) {
      if (info(node.op).form == Form::matrix_access) target()[node.resource()].type = function[node.resource()].type;
    });
  }

 private:
  void visit(Id id, const Node& node) override {
    if (info(node.op).effect == Effect::control || node.op == Op::matrix) {
      copy(id, node);
      for (const Id result : mapped(node.results)) target()[result].type = as_bits(target()[result].type);
    } else if (computes(node)) {
      map(id, compute(node).id());
    } else {
      map(id, move(node));
    }
  }

  [[nodiscard]] Type last_type(const Node& node) const { return source()[node.operands.back()].type; }

  [[nodiscard]] bool computes(const Node& node) const {
    if (!is_elementwise(node.op) || node.op == Op::select || node.op == Op::bitcast) return false;
    return node.type.is_small_float() || last_type(node).is_small_float();
  }

  Id move(const Node& node) {
    Ids operands = mapped(node.operands);
    if (node.op == Op::store || node.op == Op::matrix_fill) {
      const Type wanted = node.op == Op::store ? target()[node.resource()].type : out().type(operands[0]);
      operands[1] = bitcast({out(), operands[1]}, wanted.scalar).id();
    }
    const Expr value(out(), out().emit(node.op, as_bits(node.type), std::move(operands), node.immediate));
    return bitcast(value, as_bits(value.type()).scalar).id();
  }

  Expr compute(const Node& node) {
    const Type from = last_type(node);
    const auto bits = [&](std::size_t index) { return Expr(out(), mapped(node.operands[index])); };
    const Bits magnitude = from.all_ones() >> 1;
    if (node.op == Op::neg) return bits(0) ^ ~magnitude;
    if (node.op == Op::abs) return bits(0) & magnitude;
    if (node.op == Op::copysign) {
      const Expr sign = bits(1) & ~magnitude;
      return (bits(0) & magnitude) | sign;
    }
    if (info(node.op).form == Form::cast) {
      if (from == node.type) return bits(0);
      const Expr number = from.is_small_float() ? widen(bits(0), from.scalar) : bits(0);
      if (!node.type.is_small_float()) return {out(), out().emit(node.op, node.type, {number.id()})};
      return narrow(before_narrowing(number, node.type.scalar), node.type.scalar);
    }
    const bool is_native = (*is_native_)(node.op, from.scalar);
    Ids operands;
    for (std::size_t index = 0; index < node.operands.size(); ++index)
      operands.push_back((is_native ? bitcast(bits(index), from.scalar) : widen(bits(index), from.scalar)).id());
    Expr result(out(), out().emit(node.op, operands));
    if (node.type.is_bool()) return result;
    if (is_native) return bitcast(result, as_bits(from).scalar);
    // f32 has more than twice the bits, so no other operation minds being rounded twice. The product here is exact.
    if (node.op == Op::fma) {
      const Expr product(out(), out().emit(Op::mul, {operands[0], operands[1]}));
      result = math::rounded_to_odd({result, math::two_sum(product, {out(), operands[2]}).low});
    }
    return narrow(result, from.scalar);
  }

  // A bf16 is the top of an f32, so no instruction beats the shift.
  [[nodiscard]] Expr widen(Expr bits, Scalar format) const {
    if (format == Scalar::bf16 || !(*is_native_)(Op::cast, format)) return decode_small_float(bits, format);
    return cast(bitcast(bits, format), Scalar::f32);
  }

  [[nodiscard]] Expr narrow(Expr single, Scalar format) const {
    if (!(*is_native_)(Op::cast, format)) return encode_small_float(single, format);
    return bitcast(cast(single, format), as_bits({format}).scalar);
  }

  const SmallFloatSupport* is_native_;
};

}  // namespace

Function expand_small_floats(const Function& function, const SmallFloatSupport& is_native) {
  const auto is_small = [](const auto& typed) { return typed.type.is_small_float(); };
  const bool has_any =
      std::ranges::any_of(function.nodes, is_small) || std::ranges::any_of(function.resources, is_small);
  return has_any ? SmallFloats(function, is_native).run() : function;
}

}  // namespace kiln::ir
