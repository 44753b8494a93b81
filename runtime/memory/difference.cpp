#include "runtime/memory/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ir/evaluate.hpp"

namespace kiln::runtime {
namespace {

double number_of(ir::Scalar scalar, ir::Bits bits) {
  return std::bit_cast<double>(ir::evaluate(ir::Op::cast, ir::Scalar::f64, scalar, bits));
}

class Elements {
 public:
  Elements(std::span<const std::byte> bytes, ir::Type type) : bytes_(bytes), type_(type) {}

  [[nodiscard]] ir::Bits bits(u64 index) const {
    ir::Bits bits = 0;
    std::memcpy(&bits, &bytes_[index * type_.bytes()], type_.bytes());
    return type_.is_bool() ? ir::Bits{bits != 0} : bits;
  }

  [[nodiscard]] double number(u64 index) const { return number_of(type_.scalar, bits(index)); }
  [[nodiscard]] std::string text(u64 index) const { return scalar_text(type_.scalar, bits(index)); }

 private:
  std::span<const std::byte> bytes_;
  ir::Type type_;
};

double epsilon_of(ir::Scalar scalar) {
  return number_of(scalar, ir::evaluate(ir::Op::cast, scalar, ir::Scalar::u32, 1) + 1) - 1;
}

// A sum that cancels has an error of its terms' size, which its neighbours tell better than it does.
double typical_size(const Elements& initial, const Elements& expected, u64 size) {
  double mean = 0;
  double count = 0;
  for (u64 index = 0; index < size; ++index) {
    if (expected.bits(index) == initial.bits(index)) continue;
    if (const double value = std::abs(expected.number(index)); std::isfinite(value)) mean += (value - mean) / ++count;
  }
  return mean;
}

bool is_close(double expected, double actual, double tolerance, double typical) {
  if (!std::isfinite(expected)) return std::isnan(expected) && std::isnan(actual);
  return std::abs(actual - expected) <= tolerance * std::max(std::abs(expected), typical);
}

}  // namespace

std::optional<Difference> find_difference(ir::Scalar scalar, std::span<const std::byte> initial,
                                          std::span<const std::byte> expected, std::span<const std::byte> actual,
                                          std::optional<double> tolerance) {
  if (expected.empty() || std::memcmp(expected.data(), actual.data(), expected.size()) == 0) return {};
  const ir::Type type{scalar};
  const u64 size = expected.size() / type.bytes();
  const Elements right(expected, type);
  const Elements given(actual, type);
  const double typical = type.is_float() ? typical_size({initial, type}, right, size) : 0;
  const double allowed = type.is_float() ? tolerance.value_or(std::sqrt(epsilon_of(scalar))) : 0;
  std::optional<Difference> difference;
  for (u64 index = 0; index < size; ++index) {
    if (right.bits(index) == given.bits(index)) continue;
    if (type.is_float() && is_close(right.number(index), given.number(index), allowed, typical)) continue;
    if (!difference) difference = {index, 0, right.text(index), given.text(index)};
    ++difference->count;
  }
  return difference;
}

std::string scalar_text(ir::Scalar scalar, ir::Bits bits) {
  const ir::Type type{scalar};
  if (type == ir::kF64) return fmt::format("{}", number_of(scalar, bits));
  if (type.is_float()) return fmt::format("{}", static_cast<f32>(number_of(scalar, bits)));
  if (type.is_bool()) return bits != 0 ? "true" : "false";
  return type.is_signed() ? std::to_string(type.extend(bits)) : std::to_string(bits);
}

}  // namespace kiln::runtime
