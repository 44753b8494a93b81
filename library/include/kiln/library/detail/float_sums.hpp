#pragma once

#include <kiln/kiln.hpp>

#include <limits>

// Sums of f32 or f64 that lose less than plain ones do.
namespace kiln::library::detail {

// False for NaN too.
template <class W>
Val<bool> is_finite(const Val<W>& value) {
  return abs(value) <= std::numeric_limits<W>::max();
}

// Kahan's compensated sum, for a unit that has many terms. An infinite term makes it NaN.
template <class W>
class CarefulSum {
 public:
  void add(Val<W> term) {
    const Val<W> wanted = term - excess_;
    const Val<W> next = total_ + wanted;
    excess_ = (next - total_) - wanted;
    total_ = next;
  }

  [[nodiscard]] Val<W> total() const { return total_; }

 private:
  Var<W> total_ = 0;
  Var<W> excess_ = 0;
};

// A partial sum of finite terms can overflow although the whole sum would not. A kernel whose sum is not finite
// therefore adds its terms again, each scaled by this power of two. No tensor has enough elements to overflow that.
template <class W>
inline constexpr W kSumScale = W{0x1p-32};

// One unit's sum of `term(i)` from `begin` to `end`. It is infinite if a term is.
template <class W, class Term>
Val<W> sum_one_by_one(Val<u32> begin, Val<u32> end, const Term& term) {
  CarefulSum<W> careful;
  Var<W> plain = 0;
  for (const Val<u32> i : range(begin, end).unroll(1)) {
    const Val<W> next = term(i);
    careful.add(next);
    plain += next;
  }
  return select(is_finite<W>(plain), careful.total(), plain);
}

}  // namespace kiln::library::detail
