#pragma once

#include <kiln/library/detail/row_kernels.hpp>

// The rule that makes `normalise_rows` compute `layer_norm`.
//
// Most rows take three passes: one estimates the mean, one sums the deviations from that estimate and their squares,
// and one writes the results. That is inaccurate for a row whose sums overflow, whose squares underflow, or whose
// estimate is further from the mean than its elements are. The results of the first two passes reveal such a row. It is
// then summarised again, scaled by a power of two so that its largest element is about 1, and the estimate is refined
// until it is the float nearest to the mean.
namespace kiln::library::detail {

// Reads a float's exponent from its bits and builds powers of two, so it works where a device flushes subnormals too.
template <class W>
struct FloatBits {
  using Word = std::conditional_t<sizeof(W) == sizeof(u32), u32, u64>;

  static constexpr i32 kFractionBits = std::numeric_limits<W>::digits - 1;
  static constexpr i32 kBias = std::numeric_limits<W>::max_exponent - 1;

  static Val<i32> biased_exponent(Val<W> value) {
    return cast<i32>(bitcast<Word>(value) >> kFractionBits) & ((2 * kBias) + 1);
  }

  // Zero and the subnormals count as having the least exponent of a normal number.
  static Val<i32> exponent(Val<W> value) { return kiln::max(biased_exponent(value), 1) - kBias; }

  // Returns 2^power, with the power clamped so that the result is a normal number.
  static Val<W> power_of_two(Val<i32> power) {
    return bitcast<W>(cast<Word>(clamp(power, 1 - kBias, kBias) + kBias) << kFractionBits);
  }

  static Val<W> times_power_of_two(Val<W> value, Val<i32> power) {
    const Val<bool> is_subnormal = biased_exponent(value) == 0;
    const Val<W> fraction = cast<W>(bitcast<Word>(value) & ((Word{1} << kFractionBits) - 1));
    const Val<i32> total = power + select(is_subnormal, Val<i32>(1 - kBias - kFractionBits), 0);
    // One factor could not hold the whole range of powers.
    return select(is_subnormal, copysign(fraction, value), value) * power_of_two(total >> 1) *
           power_of_two(total - (total >> 1));
  }
};

// The mean and spread of some elements, after each was divided by 2^exponent. The mean is held in two floats, as
// `mean + mean_error`, because a row's elements may differ by no more than one float's rounding error.
template <class W>
struct Moments {
  Val<W> mean;
  Val<W> mean_error;
  Val<W> squares;   // The sum of the squared distances from the mean.
  Val<W> exponent;  // An integer.
};

// Epsilon as `fraction * 2^exponent`, a form that can hold a value too small for W. `rounded` is epsilon rounded to W.
template <class W>
struct Epsilon {
  Val<W> rounded;
  Val<W> fraction;
  Val<i32> exponent;
};

template <class W, class Weight>
struct LayerNorm {
  using Number = W;
  using Summary = Moments<W>;
  using Bits = FloatBits<W>;
  using Limits = std::numeric_limits<W>;
  static constexpr u32 kSummaryMembers = 4;

  std::optional<Array<const Weight>> weight;
  std::optional<Array<const Weight>> bias;
  Epsilon<W> epsilon;
  Comptime<bool> flushes_subnormals;

  template <class Parts>
  [[nodiscard]] auto summarise(const Run<W>& run, Val<W> count, const Parts& parts) const {
    // Squares that underflow are negligible beside a variance of this much.
    constexpr W kLeastVariance = Limits::min() * W{0x1p32};
    const auto plain = [&](Val<u32> x) { return unscaled(parts(x)); };
    const Val<W> share = 1 / count;  // A short row would wait noticeably for a division after each sum.
    const Val<W> total = run.rough_sum([&](Val<u32> x) { return plain(x).count * plain(x).summary.mean; });
    // A plain product would be fused into the subtractions below, and equal elements would then not cancel exactly.
    const Val<W> guess = fma(total, share, W{0});
    const Distances found = distances_from(guess, run, count, plain);
    const Val<W> variance = (found.squares * share) + epsilon.rounded;
    Var row = Row{moments(guess, found, 0), variance, 1};
    const Val<bool> has_precise_mean = (found.sum == 0) | (abs(found.mean) >= Limits::min());
    const Val<bool> is_sound =
        ((found.mean * found.mean) + kLeastVariance <= variance) & (variance <= Limits::max()) & has_precise_mean;
    if_(!is_sound, [&] { row = summarise_scaled(run, count, parts); });
    return std::pair(row->moments, writer(*row));
  }

 private:
  // Sums over the deviations of the elements from an estimate of their mean.
  struct Distances {
    Val<W> sum;
    Val<W> mean;
    Val<W> squares;  // The sum of squares, corrected to be about the true mean.
  };

  struct Row {
    Summary moments;
    Val<W> variance;  // Includes epsilon.
    Val<W> scale;     // What the elements have been multiplied by.
  };

  template <class Parts>
  [[nodiscard]] Row summarise_scaled(const Run<W>& run, Val<W> count, const Parts& parts) const {
    const Val<W> largest = run.greatest([&](Val<u32> x) { return cast<W>(exponent_of(parts(x))); });
    // The limits keep the scale a normal number.
    const Val<i32> exponent =
        clamp(kiln::max(cast<i32>(largest), epsilon.exponent >> 1), 1 - Bits::kBias, Bits::kBias - 1);
    // The first round finds a rough mean, the second the nearest float to it, and the third the squares about that.
    Var<Summary> refined = Summary{0, 0, 0, 0};
    for ([[maybe_unused]] const Val<u32> round : range(3).unroll(1)) {
      const Val<W> guess = refined->mean;
      const auto scaled_part = [&](Val<u32> x) { return scaled(parts(x), exponent); };
      refined = moments(guess, distances_from(guess, run, count, scaled_part), cast<W>(exponent));
    }
    const Val<W> variance =
        (refined->squares / count) + Bits::times_power_of_two(epsilon.fraction, epsilon.exponent - (2 * exponent));
    // The variance is zero only if all elements are equal. Such a row must give zeros, even when epsilon is 0.
    return {refined, select(variance == 0, 1, variance), Bits::power_of_two(-exponent)};
  }

  template <class Parts>
  static Distances distances_from(Val<W> guess, const Run<W>& run, Val<W> count, const Parts& parts) {
    const auto [excess, squares] = run.sum_pairs([&](Val<u32> x) {
      const Part<W, Summary> part = parts(x);
      const Val<W> distance = (part.summary.mean - guess) + part.summary.mean_error;
      return Pair<W>{part.count * distance, (part.count * distance * distance) + part.summary.squares};
    });
    const Val<W> offset = excess / count;
    const Val<W> about_mean = squares - (offset * excess);
    return {excess, offset, select(about_mean < 0, 0, about_mean)};
  }

  static Summary moments(Val<W> guess, const Distances& found, Val<W> exponent) {
    const Val<W> mean = guess + found.mean;
    return {mean, (guess - mean) + found.mean, found.squares, exponent};
  }

  [[nodiscard]] auto writer(const Row& row) const {
    const Val<W> factor = rsqrt(row.variance);
    return [*this, row, factor, shift = -row.moments.mean_error * factor](Val<u32> x, Val<W> value) -> Val<W> {
      const auto by_bits = [&] { return Bits::times_power_of_two(value, -cast<i32>(row.moments.exponent)); };
      const Val<W> scaled_value =
          *flushes_subnormals ? if_else(row.scale == 1, [&] { return value; }, by_bits) : value * row.scale;
      const Val<W> normal = ((scaled_value - row.moments.mean) * factor) + shift;
      // The product may overflow where its sum with the bias does not.
      if (weight && bias) return fma(normal, cast<W>((*weight)[x]), cast<W>((*bias)[x]));
      if (weight) return normal * cast<W>((*weight)[x]);
      return bias ? normal + cast<W>((*bias)[x]) : normal;
    };
  }

  // The overloads below take either one element or the summary of a piece. An element's unused members are -0, because
  // the compiler can fold away an addition of -0.
  static Part<W, Summary> unscaled(Val<W> element) { return {1, {element, -0.0, -0.0, 0}}; }

  // A piece that had to be scaled reports infinite squares, which sends the whole row down the scaled path.
  static Part<W, Summary> unscaled(const Part<W, Summary>& piece) {
    const auto& [mean, mean_error, squares, exponent] = piece.summary;
    return {piece.count, {mean, mean_error, select(exponent == 0, squares, Limits::infinity()), 0}};
  }

  static Val<i32> exponent_of(Val<W> element) { return Bits::exponent(element); }

  static Val<i32> exponent_of(const Part<W, Summary>& piece) {
    const Summary& own = piece.summary;
    return kiln::max(Bits::exponent(own.mean), Bits::exponent(sqrt(own.squares))) + cast<i32>(own.exponent);
  }

  [[nodiscard]] Part<W, Summary> scaled(Val<W> element, Val<i32> exponent) const {
    return unscaled(*flushes_subnormals ? Bits::times_power_of_two(element, -exponent)
                                        : element * Bits::power_of_two(-exponent));
  }

  static Part<W, Summary> scaled(const Part<W, Summary>& piece, Val<i32> exponent) {
    const Summary& own = piece.summary;
    // If this factor is below the range of normal numbers, the piece is too small to affect the result.
    const Val<W> factor = Bits::power_of_two(cast<i32>(own.exponent) - exponent);
    return {piece.count,
            {own.mean * factor, own.mean_error * factor, own.squares * factor * factor, cast<W>(exponent)}};
  }
};

}  // namespace kiln::library::detail
