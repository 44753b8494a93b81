#include "ir/passes/folder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/evaluate.hpp"

namespace kiln::ir {
namespace {

// Float `min` and `max` tell -0 from 0 by the order of their operands.
bool is_commutative(Op op, Type type) {
  switch (op) {
    case Op::add:
    case Op::mul:
    case Op::mul_hi:
    case Op::saturating_add:
    case Op::saturating_mul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::eq:
    case Op::ne: return true;
    case Op::min:
    case Op::max: return type.is_integer();
    default: return false;
  }
}

double to_double(Type type, Bits bits) {
  return std::bit_cast<double>(evaluate(Op::cast, Scalar::f64, type.scalar, bits));
}

}  // namespace

std::uint32_t& Folder::bucket_of(std::uint64_t hash) {
  return buckets_[hash >> (64 - std::countr_zero(buckets_.size()))];
}

void Folder::add_buckets() {
  buckets_.assign(4 * buckets_.size(), kNoEntry);
  for (std::uint32_t index = 0; index < visible_.size(); ++index)
    visible_[index].older = std::exchange(bucket_of(visible_[index].hash), index);
}

Id Folder::intern(Op op, Type type, Ids operands, std::uint64_t immediate, std::uint32_t version) {
  constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
  const bool commutes = is_commutative(op, type);
  std::uint64_t hash = (immediate * kGolden) + (std::uint64_t(op) << 40) + (std::uint64_t(type.scalar) << 32);
  const auto mix = [&](Id operand) { hash = (std::rotl(hash, 29) ^ std::uint64_t(operand)) * kGolden; };
  if (commutes) {
    mix(std::min(operands[0], operands[1]));
    mix(std::max(operands[0], operands[1]));
  } else {
    std::ranges::for_each(operands, mix);
  }
  hash = (hash + version) * kGolden;

  std::uint32_t& bucket = bucket_of(hash);
  for (std::uint32_t index = bucket; index != kNoEntry; index = visible_[index].older) {
    const Entry& entry = visible_[index];
    if (entry.hash != hash || entry.version != version) continue;
    const Node& twin = node(entry.value);
    if (twin.op != op || twin.type != type || twin.immediate != immediate) continue;
    if (twin.operands == operands || (commutes && twin.operands == Ids{operands[1], operands[0]})) return entry.value;
  }
  const Id value = builder_->emit(op, type, std::move(operands), immediate);
  visible_.push_back({hash, version, value, std::exchange(bucket, static_cast<std::uint32_t>(visible_.size()))});
  if (2 * visible_.size() > buckets_.size()) add_buckets();
  return value;
}

void Folder::forget_since(std::size_t mark) {
  for (; visible_.size() > mark; visible_.pop_back()) bucket_of(visible_.back().hash) = visible_.back().older;
}

Id Folder::make(Op op, Type type, Ids operands, std::uint64_t immediate) {
  if (!operands.empty()) {
    if (const Id value = fold_constants(op, type, operands); value != Id::none) return value;
    if (is_commutative(op, type) && known(operands[0])) std::swap(operands[0], operands[1]);
    if (const Id value = fold_identities(op, type, operands); value != Id::none) return value;
  }
  return intern(op, type, std::move(operands), immediate);
}

Id Folder::fold_constants(Op op, Type type, const Ids& operands) {
  if (!is_elementwise(op) && op != Op::splat) return Id::none;
  std::array<Bits, kMaxElementwiseOperands> bits{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const std::optional<Bits> value = known(operands[index]);
    if (!value) return Id::none;
    bits[index] = *value;
  }
  if (op == Op::splat) return constant(type, bits[0]);
  return constant(type, evaluate(op, type.scalar, node(operands.back()).type.scalar, bits[0], bits[1], bits[2]));
}

Id Folder::fold_identities(Op op, Type type, const Ids& operands) {
  const Id first = operands[0];
  switch (op) {
    case Op::select: return fold_select(type, first, operands[1], operands[2]);
    case Op::cast:
    case Op::bitcast: return fold_cast(op, type, first);
    case Op::bit_not: return fold_not(type, node(first));
    case Op::neg: return node(first).op == Op::neg ? node(first).operands[0] : Id::none;
    case Op::abs: return type.is_unsigned() ? first : Id::none;
    case Op::splat: return type.is_line() ? Id::none : first;
    case Op::extract: return fold_extract(type, first, operands[1]);
    case Op::insert:
      if (known(operands[1]) >= Bits{type.lanes}) return first;
      return known(operands[1]) && !type.is_line() ? operands[2] : Id::none;
    default: break;
  }
  if (operands.size() != 2) return Id::none;
  const bool is_float = node(first).type.is_float();
  if (first == operands[1] && !is_float) return fold_equal_operands(op, type, first);
  const std::optional<Bits> bits = known(operands[1]);
  if (!bits) return Id::none;
  return is_float ? fold_float(op, type, first, *bits) : fold_integer(op, type, first, *bits);
}

Id Folder::fold_equal_operands(Op op, Type type, Id value) {
  switch (op) {
    case Op::sub:
    case Op::rem:
    case Op::bit_xor:
    case Op::ne:
    case Op::lt: return constant(type, 0);
    case Op::eq:
    case Op::le: return constant(type, 1);
    case Op::bit_and:
    case Op::bit_or:
    case Op::min:
    case Op::max: return value;
    default: return Id::none;
  }
}

Id Folder::fold_integer(Op op, Type type, Id value, Bits bits) {
  const Node& inner = node(value);
  const bool associates = op == Op::add || op == Op::mul || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
  if (associates && inner.op == op && known(inner.operands[1])) {
    return make(op, type, {inner.operands[0], make(op, type, {inner.operands[1], constant(type, bits)})});
  }
  const bool is_unsigned_power = type.is_unsigned() && std::has_single_bit(bits);
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::bit_xor: return bits == 0 ? value : Id::none;
    case Op::mul:
      if (bits == 0) return constant(type, 0);
      return bits == 1 ? value : Id::none;
    case Op::div:
      if (bits <= 1) return value;
      return is_unsigned_power ? make(Op::shr, type, {value, constant(type, std::countr_zero(bits))}) : Id::none;
    case Op::rem:
      if (bits <= 1) return constant(type, 0);
      return is_unsigned_power ? make(Op::bit_and, type, {value, constant(type, bits - 1)}) : Id::none;
    case Op::shl:
    case Op::shr:
      if (bits >= type.width()) return make(op, type, {value, constant(type, bits % type.width())});
      return bits == 0 ? value : Id::none;
    case Op::bit_and:
    case Op::bit_or: {
      const Bits neutral = op == Op::bit_and ? type.all_ones() : 0;
      if (bits == (neutral ^ type.all_ones())) return constant(type, bits);
      return bits == neutral ? value : Id::none;
    }
    default: return Id::none;
  }
}

Id Folder::fold_float(Op op, Type type, Id value, Bits bits) {
  const Type operand = node(value).type;
  const double number = to_double(operand, bits);
  if (op == Op::mul && number == 1) return value;
  if (number == 0 && op == (std::signbit(number) ? Op::add : Op::sub)) return value;
  if (op == Op::pow && number == 2) return make(Op::mul, type, {value, value});
  if (op != Op::div || type.is_small_float()) return Id::none;
  const Bits one = evaluate(Op::cast, type.scalar, Scalar::u32, 1);
  const Bits reciprocal = evaluate(Op::div, type.scalar, type.scalar, one, bits);
  int exponent = 0;
  const bool is_exact = std::abs(std::frexp(number, &exponent)) == 0.5;
  constexpr int kSafeExponent = 120;  // The reciprocal is a normal number in either width.
  if (!std::isnormal(number) || std::abs(exponent) > kSafeExponent) return Id::none;
  if (!is_exact && builder_->function().math != Math::fast) return Id::none;
  return make(Op::mul, type, {value, constant(type, reciprocal)});
}

Id Folder::fold_not(Type type, const Node& inner) {
  if (inner.op == Op::bit_not) return inner.operands[0];
  if (info(inner.op).form != Form::compare) return Id::none;
  if (inner.op == Op::eq || inner.op == Op::ne) return make(inner.op == Op::eq ? Op::ne : Op::eq, type, inner.operands);
  if (node(inner.operands[0]).type.is_float()) return Id::none;
  return make(inner.op == Op::lt ? Op::le : Op::lt, type, {inner.operands[1], inner.operands[0]});
}

Id Folder::fold_select(Type type, Id condition, Id if_true, Id if_false) {
  if (const std::optional<Bits> taken = known(condition)) return *taken != 0 ? if_true : if_false;
  if (if_true == if_false) return if_true;
  const Node& test = node(condition);
  if (test.op == Op::bit_not) return make(Op::select, type, {test.operands[0], if_false, if_true});
  if (test.type != type) return Id::none;
  if (known(if_false) == Bits{0} || if_false == condition) return make(Op::bit_and, type, {condition, if_true});
  if (known(if_true) == Bits{1} || if_true == condition) return make(Op::bit_or, type, {condition, if_false});
  return Id::none;
}

Id Folder::fold_cast(Op op, Type type, Id value) {
  const Node& inner = node(value);
  if (inner.type == type) return value;
  if (op == Op::bitcast && type.is_integer() && inner.type.is_integer()) return make(Op::cast, type, {value});
  // One conversion is cheaper than a line of them. With AVX-512 VBMI, LLVM 22 also never finishes widening the bytes
  // that a splat has picked from another line.
  if (inner.op == Op::splat) return make(Op::splat, type, {make(op, type.with_lanes(1), {inner.operands[0]})});
  if (inner.op != op) return Id::none;
  if (op == Op::bitcast) return make(op, type, {inner.operands[0]});
  // An integer cast that keeps every bit of the final result can be skipped.
  const bool all_integers = type.is_integer() && inner.type.is_integer() && node(inner.operands[0]).type.is_integer();
  return all_integers && inner.type.width() >= type.width() ? make(op, type, {inner.operands[0]}) : Id::none;
}

Id Folder::fold_extract(Type type, Id line, Id lane) {
  const std::optional<Bits> wanted = known(lane);
  if (!wanted) return Id::none;
  const std::uint32_t lanes = node(line).type.lanes;
  if (*wanted >= lanes) return constant(type, 0);
  if (lanes == 1) return line;
  // Each lane may have been set once; a longer chain is not worth the walk.
  for (std::uint32_t step = 0; step < lanes && node(line).op == Op::insert; ++step) {
    const std::optional<Bits> set = known(node(line).operands[1]);
    if (!set) break;
    if (set == wanted) return node(line).operands[2];
    line = node(line).operands[0];
  }
  if (node(line).op == Op::splat) return node(line).operands[0];
  if (const std::optional<Bits> bits = known(line)) return constant(type, *bits);
  return intern(Op::extract, type, {line, lane}, 0);
}

}  // namespace kiln::ir
