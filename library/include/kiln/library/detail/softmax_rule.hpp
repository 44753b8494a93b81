#pragma once

#include <kiln/library/detail/row_kernels.hpp>

// The rule that makes `normalise_rows` compute `softmax`.
namespace kiln::library::detail {

template <class W>
struct Exponentials {
  Val<W> greatest;
  Val<W> sum;  // The sum of exp(element - greatest). No term can overflow.
};

template <class W>
struct Softmax {
  using Number = W;
  using Summary = Exponentials<W>;
  static constexpr u32 kSummaryMembers = 2;

  void register_with(KernelLauncher& /*launcher*/) const {}

  template <class Parts>
  [[nodiscard]] auto summarise(const Run<W>& run, Val<W> /*count*/, const Parts& parts) const {
    const Val<W> greatest = run.greatest([&](Val<u32> x) { return summary_of(parts(x)).greatest; });
    const Val<W> sum = run.sum([&](Val<u32> x) {
      const Summary part = summary_of(parts(x));
      return exp(part.greatest - greatest) * part.sum;
    });
    const auto writer = [greatest, scale = 1 / sum](Val<u32> /*x*/, Val<W> value) {
      return exp(value - greatest) * scale;
    };
    return std::pair(Summary{greatest, sum}, writer);
  }

 private:
  static Summary summary_of(Val<W> element) { return {element, 1}; }
  static Summary summary_of(const Part<W, Summary>& piece) { return piece.summary; }
};

}  // namespace kiln::library::detail

template <class W>
struct kiln::ParameterTraits<kiln::library::detail::Softmax<W>> {
  using Argument = library::detail::Softmax<W>;
  static Argument trace(ParameterReader& /*reader*/, const Argument& rule) { return rule; }
};
