#pragma once

#include <kiln/frontend/math.hpp>
#include <kiln/frontend/parameter.hpp>

#include <algorithm>
#include <bit>

namespace kiln {

// A kernel parameter for a u32 or u64 divisor that is fixed for a launch. The host computes its reciprocal, so that
// `x / d` and `x % d` multiply and shift instead of dividing. The method is Granlund and Montgomery's, and is exact for
// every x.
template <class T = u32>
class Divisor {
  static_assert(std::is_same_v<T, u32> || std::is_same_v<T, u64>, "kiln: a Divisor is u32 or u64");

 public:
  [[nodiscard]] Val<T> value() const { return value_; }

  template <detail::StandsFor<Line<T>> X>
  friend auto operator/(const X& dividend, const Divisor& divisor) {
    using Dividend = detail::Common<Val<T>, X>;
    const auto x = detail::wrap<Dividend>(detail::value_of<Dividend>(dividend, detail::kSameLine));
    const auto high = compute<ir::Op::mul_hi>(x, divisor.multiplier_);
    const auto first_shift = compute<ir::Op::min>(divisor.shift_, 1);
    const auto half = compute<ir::Op::shr>(compute<ir::Op::sub>(x, high), first_shift);
    const auto sum = compute<ir::Op::add>(high, half);
    return compute<ir::Op::shr>(sum, compute<ir::Op::sub>(divisor.shift_, first_shift));
  }

  template <detail::StandsFor<Line<T>> X>
  friend auto operator%(const X& dividend, const Divisor& divisor) {
    const auto quotient = dividend / divisor;
    return compute<ir::Op::sub>(dividend, compute<ir::Op::mul>(quotient, compute<ir::Op::max>(divisor.value_, 1)));
  }

 private:
  friend ParameterTraits<Divisor>;

  explicit Divisor(ParameterReader& reader)
      : value_(reader.scalar<T>()), multiplier_(reader.scalar<T>()), shift_(reader.scalar<T>()) {}

  // Applies an operation and attributes it to the user's source line. A C++ operator would attribute it to this file.
  template <ir::Op kOp, class A, class B>
  static auto compute(const A& a, const B& b) {
    return detail::compute<kOp>(detail::kSameLine, a, b);
  }

  Val<T> value_;
  Val<T> multiplier_;
  Val<T> shift_;
};

template <class T>
struct ParameterTraits<Divisor<T>> {
  struct Argument : detail::NumberArgument<T> {
    using detail::NumberArgument<T>::NumberArgument;

    void register_with(KernelLauncher& launcher) const {
      __extension__ using Wide = unsigned __int128;
      this->check(launcher);
      const T divisor = std::max<T>(this->value(), 1);  // x / 0 is x.
      const auto shift = static_cast<T>(std::bit_width(divisor - 1));
      launcher.add_scalar(this->value());
      launcher.add_scalar(static_cast<T>(((((Wide{1} << shift) - divisor) << (8 * sizeof(T))) / divisor) + 1));
      launcher.add_scalar(shift);
    }
  };

  static Divisor<T> trace(ParameterReader& reader, const Argument& /*argument*/) { return Divisor<T>(reader); }
};

}  // namespace kiln
