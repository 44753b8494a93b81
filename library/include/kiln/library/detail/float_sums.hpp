#pragma once

#include <kiln/kiln.hpp>

#include <limits>

// Helpers for f32 and f64 sums that limit rounding error and avoid spurious overflow.
namespace kiln::library::detail {

// Returns false for an infinity or a NaN.
template <class W>
Val<bool> is_finite(const Val<W>& value) {
  return abs(value) <= std::numeric_limits<W>::max();
}

// Kahan's compensated sum, for a unit that has many terms. An infinite term makes it NaN.
template <class W>
class KahanSum {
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

// Sums `term(i)` for i in [begin, end) in one unit, with compensation. If the plain sum is not finite it returns that
// instead, because compensation would turn an infinity into NaN.
template <class W, class Term>
Val<W> sum_one_by_one(Val<u32> begin, Val<u32> end, const Term& term) {
  KahanSum<W> careful;
  Var<W> plain = 0;
  for (const Val<u32> i : range(begin, end).unroll(1)) {
    const Val<W> next = term(i);
    careful.add(next);
    plain += next;
  }
  return select(is_finite<W>(plain), careful.total(), plain);
}

}  // namespace kiln::library::detail
