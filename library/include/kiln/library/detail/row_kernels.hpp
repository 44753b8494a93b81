#pragma once

#include <kiln/library/cube.hpp>
#include <kiln/library/detail/float_sums.hpp>
#include <kiln/library/detail/space.hpp>

// `softmax` and `layer_norm` both summarise a row in a few numbers, and then write it. A long row is cut into pieces:
// one launch summarises each piece, and the next combines those summaries and writes the row.
namespace kiln::library::detail {

enum class RowStage { whole, summarise, finish };

struct RowPlan {
  RowPlan(const DeviceModel& device, const Space& space);

  bool is_shared;  // If true, a whole cube works on each row. Otherwise one unit does.
  u64 piece;
  u64 pieces;
  Geometry geometry;
};

template <class W>
struct Pair {
  Val<W> first;
  Val<W> second;
};

// A range of indices in a row, with reductions over it. If `is_shared`, the cube's units divide the range among them.
// Otherwise one unit walks all of it.
template <class W>
struct Run {
  Val<u32> begin;
  Val<u32> end;
  bool is_shared;

  template <class Body>
  void for_each(const Body& body) const {
    for (const Val<u32> x : is_shared ? range(begin + unit_pos(), end, cube_dim()) : range(begin, end)) body(x);
  }

  // Returns the greatest `term(x)`, ignoring NaN.
  template <class Term>
  [[nodiscard]] Val<W> greatest(const Term& term) const {
    const auto greater = [](Val<W> a, Val<W> b) { return select(b > a, b, a); };
    Var<W> own = std::numeric_limits<W>::lowest();
    for_each([&](Val<u32> x) { own = greater(own, term(x)); });
    return is_shared ? cube_reduce(own, greater) : Val<W>(own);
  }

  template <class Term>
  [[nodiscard]] Val<W> sum(const Term& term) const {
    KahanSum<W> own;
    for_each([&](Val<u32> x) { own.add(term(x)); });
    return is_shared ? cube_reduce(own.total()) : own.total();
  }

  template <class Term>
  [[nodiscard]] Val<W> rough_sum(const Term& term) const {
    Var<W> own = 0;
    for_each([&](Val<u32> x) { own += term(x); });
    return is_shared ? cube_reduce(own) : Val<W>(own);
  }

  // Computes two sums at once. Only the second is compensated, so the terms of the first should be small.
  template <class Terms>
  [[nodiscard]] Pair<W> sum_pairs(const Terms& terms) const {
    Var<W> first = 0;
    KahanSum<W> second;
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

// The summary of one piece of a row, and the number of elements that it covers.
template <class W, class Summary>
struct Part {
  Val<W> count;
  Summary summary;
};

// The kernel of `softmax` and `layer_norm`. `Rule` supplies the mathematics, through these members:
//
//   Number                          the type to compute in
//   Summary, kSummaryMembers        a struct of such numbers that summarises a row, and its number of members
//   summarise(run, count, parts)    `parts(x)` returns an element or a piece's `Part`, for each x in the run
//
// `summarise` returns a pair: the summary, and a function that maps an element's index and value to its result.
template <class In, class Out, class Rule, class W = typename Rule::Number>
void normalise_rows(Extents extents, Comptime<bool> is_shared, Comptime<RowStage> stage, Val<u32> piece,
                    Stack<const In> in, Stack<Out> out, std::optional<Array<W>> summaries, Rule rule) {
  using Summary = typename Rule::Summary;
  const Val<u32> y = *is_shared ? cube_pos_y() : absolute_pos_x();
  if (!*is_shared) return_if(y >= extents.height);
  const Val<u32> own = *stage == RowStage::whole ? Val<u32>(0) : *is_shared ? cube_pos_x() : cube_pos_y();
  const Val<u32> pieces = *is_shared ? cube_count_x() : cube_count_y();
  const auto size_of = [&](Val<u32> number) { return kiln::min(extents.width - (number * piece), piece); };
  const auto stored = [&](Val<u32> number, u32 member) {
    const Val<u32> in_sheet = *is_shared ? (y * pieces) + number : (number * extents.height) + y;
    return (*summaries)[((((cube_pos_z() * Rule::kSummaryMembers) + member) * pieces) * extents.height) + in_sheet];
  };

  const Batch batch = extents.batch(cube_pos_z());
  const auto element = [&, from = in[batch]](Val<u32> x) { return cast<W>(from(x, y)); };
  const auto summed_up = [&](Val<u32> number) {
    return [&]<u32... kMember>(std::integer_sequence<u32, kMember...>) {
      return Part<W, Summary>{cast<W>(size_of(number)), {stored(number, kMember)...}};
    }(std::make_integer_sequence<u32, Rule::kSummaryMembers>{});
  };
  const Run<W> run{own * piece, (own * piece) + size_of(own), *is_shared};
  const auto write = [&](const auto& summary_and_writer) {
    if (*stage == RowStage::summarise) {
      if_((unit_pos() == 0) | !*is_shared, [&] {
        u32 member = 0;
        map_members(summary_and_writer.first, [&](const Val<W>& value) { return stored(own, member++) = value; });
      });
      return;
    }
    run.for_each([&, to = out[batch]](Val<u32> x) { to(x, y) = cast<Out>(summary_and_writer.second(x, element(x))); });
  };
  if (*stage == RowStage::finish) {
    write(rule.summarise(Run<W>{0, pieces, *is_shared}, cast<W>(extents.width), summed_up));
  } else {
    write(rule.summarise(run, cast<W>(size_of(own)), element));
  }
}

}  // namespace kiln::library::detail
