#pragma once

#include <kiln/library/cube.hpp>
#include <kiln/library/detail/space.hpp>

// `softmax` and `layer_norm` sum a row up in two numbers, and then write it. A long row is cut into pieces: one launch
// sums up each piece, and the next combines those summaries.
namespace kiln::library::detail {

enum class RowStage : u8 { whole, summarise, finish };

struct RowPlan {
  RowPlan(const Machine& machine, const Space& space);

  bool is_shared;  // A cube works on one row, and otherwise a unit does.
  u64 piece;
  u64 pieces;
  Geometry geometry;
};

template <class W>
struct Pair {
  Val<W> first;
  Val<W> second;
};

// Compensated as by Kahan, since a unit may have many terms.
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

// A run of indices, which a cube shares or one unit has to itself.
template <class W>
struct Run {
  Val<u32> begin;
  Val<u32> end;
  bool is_shared;

  template <class Body>
  void for_each(const Body& body) const {
    for (const Val<u32> x : is_shared ? range(begin + unit_pos(), end, cube_dim()) : range(begin, end)) body(x);
  }

  // NaN is left out.
  template <class Term>
  [[nodiscard]] Val<W> greatest(const Term& term) const {
    const auto greater = [](Val<W> a, Val<W> b) { return select(b > a, b, a); };
    Var<W> own = std::numeric_limits<W>::lowest();
    for_each([&](Val<u32> x) { own = greater(own, term(x)); });
    return is_shared ? cube_reduce(own, greater) : Val<W>(own);
  }

  template <class Term>
  [[nodiscard]] Val<W> sum(const Term& term) const {
    CarefulSum<W> own;
    for_each([&](Val<u32> x) { own.add(term(x)); });
    return is_shared ? cube_reduce(own.total()) : own.total();
  }

  // The first terms are to be small: they are not compensated.
  template <class Terms>
  [[nodiscard]] Pair<W> sum_pairs(const Terms& terms) const {
    Var<W> first = 0;
    CarefulSum<W> second;
    for_each([&](Val<u32> x) {
      const Pair<W> both = terms(x);
      first += both.first;
      second.add(both.second);
    });
    const Pair<W> own{first, second.total()};
    const auto add = [](const Pair<W>& a, const Pair<W>& b) { return Pair<W>{a.first + b.first, a.second + b.second}; };
    return is_shared ? cube_reduce(own, add) : own;
  }
};

// An element, or a piece's summary.
template <class W>
struct Part {
  Val<W> count;
  Pair<W> summary;
};

// The summary is the greatest element, and the sum of the exponentials about it.
template <class W>
struct Softmax {
  void register_with(KernelLauncher& /*launcher*/) const {}

  static Pair<W> summary_of(Val<W> value) { return {value, 1}; }

  template <class Parts>
  static Pair<W> combine(const Run<W>& run, Val<W> /*count*/, const Parts& parts) {
    const Val<W> greatest = run.greatest([&](Val<u32> x) { return parts(x).summary.first; });
    return {greatest, run.sum([&](Val<u32> x) {
              const Pair<W> part = parts(x).summary;
              return exp(part.first - greatest) * part.second;
            })};
  }

  [[nodiscard]] auto writer(const Pair<W>& row, Val<W> /*count*/) const {
    return [row, scale = 1 / row.second](Val<u32> /*x*/, Val<W> value) { return exp(value - row.first) * scale; };
  }
};

// The summary is the mean, and the sum of the squares about it.
template <class W, class Weight>
struct LayerNorm {
  std::optional<Array<const Weight>> weight;
  std::optional<Array<const Weight>> bias;
  Val<W> epsilon;

  static Pair<W> summary_of(Val<W> value) { return {value, -0.0}; }

  // The squares have a pass of their own, so that a large mean does not swamp them. It also mends the mean's rounding.
  template <class Parts>
  static Pair<W> combine(const Run<W>& run, Val<W> count, const Parts& parts) {
    const Val<W> guess = run.sum([&](Val<u32> x) { return parts(x).count * parts(x).summary.first; }) / count;
    const auto [excess, squares] = run.sum_pairs([&](Val<u32> x) {
      const Part<W> part = parts(x);
      const Val<W> distance = part.summary.first - guess;
      return Pair<W>{part.count * distance, (part.count * distance * distance) + part.summary.second};
    });
    const Val<W> about_mean = squares - (excess / count * excess);
    return {guess + (excess / count), select(about_mean < 0, 0, about_mean)};
  }

  [[nodiscard]] auto writer(const Pair<W>& row, Val<W> count) const {
    return [*this, row, scale = 1 / sqrt((row.second / count) + epsilon)](Val<u32> x, Val<W> value) {
      Var<W> result = (value - row.first) * scale;
      if (weight) result *= cast<W>((*weight)[x]);
      if (bias) result += cast<W>((*bias)[x]);
      return Val<W>(result);
    };
  }
};

template <class In, class Out, class Rule>
void normalise_rows(Extents extents, Comptime<bool> is_shared, Comptime<RowStage> stage, Val<u32> piece,
                    Stack<const In> in, Stack<Out> out, std::optional<Array<Wide<In>>> summaries, Rule rule) {
  using W = Wide<In>;
  const Val<u32> y = *is_shared ? cube_pos_y() : absolute_pos_x();
  if (!*is_shared) return_if(y >= extents.height);
  const Val<u32> own = *stage == RowStage::whole ? Val<u32>(0) : *is_shared ? cube_pos_x() : cube_pos_y();
  const Val<u32> pieces = *is_shared ? cube_count_x() : cube_count_y();
  const auto size_of = [&](Val<u32> number) { return kiln::min(extents.width - (number * piece), piece); };
  const auto summary = [&](Val<u32> number, u32 member) {
    const Val<u32> in_sheet = *is_shared ? (y * pieces) + number : (number * extents.height) + y;
    return (*summaries)[((((cube_pos_z() * 2) + member) * pieces) * extents.height) + in_sheet];
  };

  const Batch batch = extents.batch(cube_pos_z());
  const auto value = [&, from = in[batch]](Val<u32> x) { return cast<W>(from(x, y)); };
  const auto element = [&](Val<u32> x) { return Part<W>{1, Rule::summary_of(value(x))}; };
  const auto summed_up = [&](Val<u32> number) {
    return Part<W>{cast<W>(size_of(number)), {summary(number, 0), summary(number, 1)}};
  };
  const Run<W> run{own * piece, (own * piece) + size_of(own), *is_shared};
  const Val<W> count = cast<W>(extents.width);
  const Pair<W> found = *stage == RowStage::finish ? Rule::combine(Run<W>{0, pieces, *is_shared}, count, summed_up)
                                                   : Rule::combine(run, cast<W>(size_of(own)), element);
  if (*stage == RowStage::summarise) {
    if_((unit_pos() == 0) | !*is_shared, [&] {
      summary(own, 0) = found.first;
      summary(own, 1) = found.second;
    });
    return;
  }
  run.for_each([&, to = out[batch], result = rule.writer(found, count)](Val<u32> x) {
    to(x, y) = cast<Out>(result(x, value(x)));
  });
}

}  // namespace kiln::library::detail

template <class W>
struct kiln::ParameterTraits<kiln::library::detail::Softmax<W>> {
  using Argument = library::detail::Softmax<W>;
  static Argument trace(ParameterReader& /*reader*/, const Argument& rule) { return rule; }
};
