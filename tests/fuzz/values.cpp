#include "tests/fuzz/values.hpp"

#include <fmt/format.h>

#include "tests/fuzz/generate.hpp"

namespace kiln::fuzz {

using ir::Id;
using ir::Level;
using ir::Op;
using ir::Scalar;
using ir::Type;

Values::Values(ir::Builder& out, Dice& dice, const DeviceProperties& device)
    : out_(&out), dice_(&dice), device_(&device), palette_{ir::kU32} {
  for (std::uint32_t more = 1 + dice.below(3); more > 0; --more) {
    Type scalar{static_cast<Scalar>(1 + dice.below(static_cast<std::size_t>(Scalar::e5m2)))};
    if (scalar == ir::kF64 && !device.has_f64) scalar = ir::kF32;
    palette_.push_back(scalar.with_lanes(dice.one_in(3) ? dice.pick({2U, 2U, 3U, 4U, 4U, 4U, 5U, 8U, 8U, 16U}) : 1));
  }
}

ir::ResourceId Values::parameter(std::string_view name, Type type, ir::Space space, bool read_only) {
  const auto [entry, is_new] = parameters_.try_emplace(fmt::format("{}_{}", name, to_string(type)));
  if (is_new)
    entry->second = out_->declare({.space = space, .type = type, .read_only = read_only, .name = entry->first});
  return entry->second;
}

Id Values::tame(Id value) {
  const Type type = out_->type(value);
  if (!device_->flushes_subnormals || !type.is_float() || type.scalar == Scalar::f16 || type.is_fp8()) return value;
  const Id is_tiny =
      out_->emit(Op::lt, {out_->emit(Op::abs, {value}), out_->number(type, type.width() == 64 ? 0x1p-400 : 0x1p-100)});
  return out_->emit(Op::select, {is_tiny, out_->constant(type, 0), value});
}

Id Values::unsigned_zero(Id value) {
  const Type type = out_->type(value);
  if (!type.is_float()) return value;
  const Id zero = out_->constant(type, 0);
  return out_->emit(Op::select, {out_->emit(Op::eq, {value, zero}), zero, value});
}

// A NaN's sign and payload are the device's own.
Id Values::without_nan(Id value) {
  const Type type = out_->type(value);
  return type.is_float() ? out_->emit(Op::select, {out_->emit(Op::eq, {value, value}), value, out_->constant(type, 0)})
                         : value;
}

Id Values::adapt(Id value, Type type) {
  const Type given = out_->type(value);
  if (given.lanes != type.lanes && given.is_line())
    value = out_->emit(
        Op::extract, {value, dice_->one_in(3) ? below(given.lanes + 1, Level::cube) : word(dice_->below(given.lanes))});
  if (given.lanes != type.lanes && type.is_line()) value = out_->emit(Op::splat, type, {value});
  return given.scalar == type.scalar ? value : tame(out_->cast(value, type.scalar));
}

Id Values::position(Level level) {
  const auto axis = static_cast<ir::Axis>(dice_->one_in(2) ? 3 : dice_->below(3));
  if (level == Level::unit)
    return dice_->one_in(6) ? out_->emit(Op::unit_pos_plane)
                            : out_->position(dice_->pick({Op::absolute_pos, Op::unit_pos}), axis);
  if (level == Level::plane) return out_->emit(Op::plane_pos);
  return dice_->one_in(8)
             ? out_->emit(Op::plane_dim)
             : out_->position(dice_->pick({Op::cube_pos, Op::cube_pos, Op::cube_count, Op::cube_dim}), axis);
}

Id Values::below(std::uint32_t count, Level level) {
  return out_->emit(Op::rem, {make(ir::kU32, level, 1), word(count)});
}

Id Values::index(std::uint32_t length, Level level) {
  Id chosen = Id::none;
  if (dice_->one_in(2)) {
    const Id strided =
        out_->emit(Op::mul, {position(level), word(dice_->pick({1U, 1U, 1U, 2U, 3U, 4U, 17U, UINT32_MAX}))});
    chosen = out_->emit(Op::add, {strided, dice_->one_in(2) ? word(dice_->below(7) - 2) : below(length, Level::cube)});
  } else {
    chosen = dice_->one_in(4) ? word(dice_->below(length + 1)) : below(length + dice_->below(3), level);
  }
  return dice_->one_in(4)
             ? out_->cast(chosen,
                          dice_->pick({Scalar::i8, Scalar::u8, Scalar::i16, Scalar::i32, Scalar::i64, Scalar::u64}))
             : chosen;
}

Id Values::read(const Source& source, Level level) {
  if (source.value != Id::none) return source.value;
  const std::uint32_t length = out_->function()[source.array].length;
  return out_->access(Op::load, source.array, {length == 1 ? word(0) : index(length, level)});
}

Id Values::fresh(Type type, Level level) {
  switch (dice_->below(8)) {
    case 0:
    case 1: return tame(out_->constant(type, dice_->number(type)));
    case 2:
      return adapt(
          tame(out_->query(Op::read, parameter("argument", type.element(), ir::Space::scalar), type.element())), type);
    case 3:
    case 4: return adapt(position(level), type);
    case 5:
      if (dice_->one_in(4)) {
        ir::Resource table{.space = ir::Space::table, .type = type.element(), .length = 1 + dice_->below(20)};
        while (table.contents.size() < table.length) table.contents.push_back(dice_->number(table.type));
        const Id element = index(table.length, level);
        return adapt(tame(out_->access(Op::load, out_->declare(std::move(table)), {element})), type);
      }
      [[fallthrough]];
    default:
      return tame(
          out_->access(Op::load, parameter("input", type, ir::Space::buffer, true), {index(kInputLength, level)}));
  }
}

Id Values::leaf(Type type, Level level) {
  for (int tries = sources.empty() || dice_->one_in(4) ? 0 : 4; tries > 0; --tries) {
    const Source source = dice_->pick(sources);
    if (source.level <= level && (source.type == type || dice_->one_in(3))) return adapt(read(source, level), type);
  }
  return fresh(type, level);
}

Id Values::comparison(Type type, Level level, int depth) {
  const Type compared = any_type().with_lanes(type.lanes);
  const Id a = make(compared, level, depth - 1);
  if (compared.is_float() && is_number(compared) && dice_->one_in(5))
    return out_->emit(dice_->pick({Op::is_nan, Op::is_inf}), {a});
  const Id b = make(compared, up_to(level), depth - 1);
  return out_->emit(is_number(compared) ? dice_->pick({Op::lt, Op::lt, Op::le, Op::le, Op::eq, Op::ne})
                                        : dice_->pick({Op::eq, Op::ne}),
                    {a, b});
}

Id Values::arithmetic(Type type, Level level, int depth) {
  Op op = dice_->pick({Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not});
  if (type.is_float()) {
    op = dice_->pick({Op::add, Op::add, Op::sub, Op::mul, Op::mul, Op::div, Op::fma, Op::sqrt, Op::neg, Op::abs,
                      Op::min, Op::max, Op::floor, Op::ceil, Op::round, Op::trunc, Op::fmod, Op::copysign});
    if ((op == Op::div || op == Op::sqrt) && !device_->divides_exactly) op = Op::mul;
  } else if (type.is_integer() && !dice_->one_in(5)) {
    op = dice_->pick({Op::add,
                      Op::add,
                      Op::add,
                      Op::sub,
                      Op::mul,
                      Op::mul,
                      Op::div,
                      Op::rem,
                      Op::shl,
                      Op::shr,
                      Op::neg,
                      Op::abs,
                      Op::min,
                      Op::max,
                      Op::mul_hi,
                      Op::popcount,
                      Op::leading_zeros,
                      Op::trailing_zeros,
                      Op::reverse_bits,
                      Op::saturating_add,
                      Op::saturating_sub,
                      Op::saturating_mul,
                      type.width() == 32 ? Op::packed_dot : Op::add});
  }
  ir::Ids operands;
  while (operands.size() < arity(op)) {
    const bool is_constant = !operands.empty() && dice_->one_in(3);
    operands.push_back(is_constant ? tame(out_->constant(type, dice_->number(type))) : make(type, level, depth - 1));
    // Where f64 `fma` is emulated, it is only exact away from the ends of the range.
    if (op == Op::fma && type.width() == 64)
      operands.back() = out_->emit(Op::fmod, {operands.back(), out_->number(type, 0x1p300)});
  }
  if (op == Op::copysign) operands[1] = without_nan(operands[1]);
  const Id exact = out_->emit(op, operands);
  const Id result = tame(type.is_float() && (op == Op::mul || op == Op::div) ? rounded_everywhere(exact) : exact);
  return op == Op::min || op == Op::max ? unsigned_zero(result) : result;
}

// `Math::standard` fuses a product only if it fuses all its uses. This gives it one that cannot be fused, so the
// results must be those of `Math::strict`. A division counts too, since one by a power of two becomes a product.
Id Values::rounded_everywhere(Id product) {
  if (out_->function().math == Math::strict) return product;
  const Type type = out_->type(product);
  const Id is_small = adapt(out_->emit(Op::lt, {product, out_->number(type, 1)}), ir::kU32);
  out_->access(Op::atomic_add, parameter("products", ir::kU32), {word(0), is_small});
  return product;
}

// Shapes that compilers have special instructions or rules for, and that random operators would hardly ever form.
Id Values::idiom(Type type, Level level) {
  const auto any_of = [&](std::initializer_list<Scalar> scalars) { return type.with_scalar(dice_->pick(scalars)); };
  const Type wide = any_of({Scalar::i32, Scalar::u32, Scalar::i64, Scalar::i64, Scalar::u64});
  const Type narrow = any_of({Scalar::i8, Scalar::u8, Scalar::i16, Scalar::i16, Scalar::u16, Scalar::i32, Scalar::u32});
  const Id a = out_->cast(leaf(narrow, level), wide.scalar);
  const Id b = out_->cast(leaf(narrow, level), wide.scalar);
  const auto number = [&](ir::Bits bits) { return out_->constant(wide, bits); };
  const auto with = [&](Op op, Id first, Id second) { return out_->emit(op, {first, second}); };
  const ir::Bits width = narrow.width();
  const Type bounds = dice_->one_in(2) ? narrow : narrow.as_unsigned();
  const ir::Bits largest = bounds.all_ones() >> (bounds.is_signed() ? 1 : 0);

  Id result = Id::none;
  switch (dice_->below(type.is_float() ? 9 : 7)) {
    case 0:  // A fixed-point product.
      result = with(Op::mul, a, b);
      if (dice_->one_in(3)) result = out_->cast(result, wide.as_unsigned().scalar);
      result =
          with(Op::shr, result, out_->constant(out_->type(result), dice_->pick({width - 1, width, width, width + 4})));
      break;
    case 1:  // An average.
      result = with(Op::shr, with(Op::add, with(Op::add, a, b), number(dice_->below(2))), number(1));
      break;
    case 2:  // Saturation by hand.
      result = with(dice_->pick({Op::add, Op::sub, Op::mul}), a, b);
      result = with(Op::min, with(Op::max, result, number(bounds.is_signed() && wide.is_signed() ? ~largest : 0)),
                    number(largest));
      break;
    case 3:  // A distance, or a magnitude that is scaled down.
      result =
          dice_->one_in(2) ? with(Op::sub, a, b) : with(Op::shr, out_->emit(Op::abs, {a}), number(dice_->below(4)));
      result = out_->emit(Op::abs, {result});
      break;
    case 4: {  // A comparison of a widened number with a constant.
      ir::Ids sides{a, number(dice_->one_in(2) ? dice_->number(wide) : largest + dice_->below(3) - 1)};
      if (dice_->one_in(2)) std::swap(sides[0], sides[1]);
      return adapt(out_->emit(dice_->pick({Op::lt, Op::le, Op::eq, Op::ne}), sides), type);
    }
    case 5: {  // A rotation, or a funnel shift.
      const Id by = dice_->one_in(2) ? number(dice_->one_in(4) ? 0 - ir::Bits{32} : dice_->below(wide.width()))
                                     : leaf(wide, level);
      result = with(Op::bit_or, with(Op::shl, a, by),
                    with(Op::shr, dice_->one_in(2) ? a : b, with(Op::sub, number(wide.width()), by)));
      break;
    }
    case 6: {  // A merge of bits, in some of the lanes.
      const ir::Bits mask = dice_->number(wide) * 0x0101'0101;
      const Id own = with(Op::mul, a, number(3));
      const Id merged = with(Op::bit_or, with(Op::bit_and, own, number(mask)), with(Op::bit_and, b, number(~mask)));
      const Id is_odd = with(Op::eq, with(Op::bit_and, position(level), word(1)), word(1));
      return adapt(out_->emit(Op::select, {is_odd, merged, own}), type);
    }
    default: {  // A sum of a product, which invites fusing.
      if (type.is_fp8()) return leaf(type, level);
      const ir::Ids factors{leaf(type, level), leaf(type, level)};
      const Id product = tame(rounded_everywhere(out_->emit(Op::mul, factors)));
      return tame(with(dice_->pick({Op::add, Op::sub}), product, leaf(type, level)));
    }
  }
  return adapt(dice_->one_in(2) ? out_->cast(result, narrow.scalar) : result, type);
}

Id Values::make(Type type, Level level, int depth) {
  if (depth <= 0) return leaf(type, level);
  const auto inner = [&](Type wanted) { return make(wanted, level, depth - 1); };
  switch (dice_->below(16)) {
    case 0:
    case 1: return leaf(type, level);
    case 7:
    case 8: return idiom(type, level);
    case 2: return adapt(inner(any_type()), type);
    case 3:
      return out_->emit(Op::select,
                        {inner(ir::kBool.with_lanes(dice_->one_in(2) ? 1 : type.lanes)), inner(type), inner(type)});
    case 4: return out_->if_else(inner(ir::kBool), [&] { return inner(type); }, [&] { return inner(type); });
    case 5:
      if (type.is_line())
        return out_->emit(Op::insert, {inner(type), below(type.lanes + 1, up_to(level)), inner(type.element())});
      break;
    case 6: {
      const Type other = any_type().with_lanes(type.lanes);
      if (type.is_bool()) break;
      return tame(out_->emit(Op::bitcast, type,
                             {without_nan(inner(other.width() == type.width() ? other : type.as_unsigned()))}));
    }
    default: break;
  }
  if (type.is_bool() && !dice_->one_in(4)) return comparison(type, level, depth);
  return type.is_fp8() ? adapt(inner(any_type()), type) : arithmetic(type, level, depth);
}

}  // namespace kiln::fuzz
