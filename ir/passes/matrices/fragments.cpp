#include <vector>

#include "ir/passes/matrices/tile.hpp"

namespace kiln::ir::matrices {
namespace {

// How far one bit of a lane or a slot moves an element.
struct Step {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
};

std::vector<Step> parse_steps(std::string_view words) {
  std::vector<Step> steps;
  for (std::size_t at = 0; (at = words.find_first_not_of(' ', at)) != std::string_view::npos; at += 2) {
    const std::uint32_t distance = words[at] == '-' ? 0 : 1U << (words[at + 1] - '0');
    steps.push_back(words[at] == 'r' ? Step{distance, 0} : Step{0, distance});
  }
  return steps;
}

// Each unit loads and stores the elements that the hardware wants of it, so any offset, stride and bounds check works.
class FragmentTile final : public Tile {
 public:
  FragmentTile(const Plane& plane, std::string_view fragments, Scalar element, std::uint32_t instruction,
               std::optional<MatrixShape> step)
      : plane_(&plane),
        out_(plane.out),
        lane_steps_(parse_steps(fragments.substr(0, fragments.find('|')))),
        slot_steps_(parse_steps(fragments.substr(fragments.find('|') + 1))),
        slots_(1U << slot_steps_.size()),
        type_{element},
        instruction_(instruction),
        step_(step),
        array_(out_->declare({.space = Space::local, .type = type_, .length = slots_})) {
    out_->access(Op::clear, array_);
  }

  void fill(Expr value) const override {
    for (std::uint32_t slot = 0; slot < slots_; ++slot) set(slot, value.id());
  }

  void load(const Window& from) const override {
    for_each([&](std::uint32_t slot, Expr row, Expr column) { set(slot, from.load(row, column, type_.scalar).id()); });
  }

  void store(const Window& to) const override {
    for_each([&](std::uint32_t slot, Expr row, Expr column) { to.store(row, column, get(slot)); });
  }

  void multiply_add(const Tile& a, const Tile& b) const override {
    std::vector<Expr> sums;
    for (std::uint32_t slot = 0; slot < slots_; ++slot) sums.push_back(get(slot));
    const std::vector<Id> of_a = static_cast<const FragmentTile&>(a).inputs();
    const std::vector<Id> of_b = static_cast<const FragmentTile&>(b).inputs();
    Id result = line_of(sums);
    for (std::size_t turn = 0; turn < of_a.size(); ++turn)
      result = out_->emit(Op::plane_mma, kNone, {of_a[turn], of_b[turn], result}, instruction_);
    for (std::uint32_t slot = 0; slot < slots_; ++slot)
      set(slot, out_->emit(Op::extract, {result, plane_->number(slot).id()}));
  }

 private:
  template <class Body>
  void for_each(const Body& body) const {
    const auto along = [&](std::uint32_t Step::* axis) {
      Expr sum = plane_->number(0);
      for (std::size_t bit = 0; bit < lane_steps_.size(); ++bit) {
        // A run of lane bits that are neighbours in the coordinate too is one field.
        const std::size_t first = bit;
        const std::uint32_t distance = lane_steps_[first].*axis;
        while (bit + 1 < lane_steps_.size() && lane_steps_[bit + 1].*axis == 2 * lane_steps_[bit].*axis) ++bit;
        sum = sum + (((plane_->lane() >> first) & ((2U << (bit - first)) - 1)) * distance);
      }
      return sum;
    };
    const Expr row = along(&Step::rows);
    const Expr column = along(&Step::columns);
    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      Step offset;
      for (std::size_t bit = 0; bit < slot_steps_.size(); ++bit) {
        if (((slot >> bit) & 1) != 0)
          offset = {offset.rows + slot_steps_[bit].rows, offset.columns + slot_steps_[bit].columns};
      }
      const Expr own_row = row + offset.rows;
      body(slot, own_row, column + offset.columns);
    }
  }

  // What this tile gives to each of the instructions that make up one product.
  [[nodiscard]] std::vector<Id> inputs() const {
    if (!step_) return {packed()};
    std::vector<Id> words;
    for (std::uint32_t slot = 0; slot < slots_; ++slot)
      words.push_back(line_of({bitcast(cast(get(slot), step_->input), Scalar::u32)}));
    return words;
  }

  [[nodiscard]] Id packed() const {
    std::vector<Expr> words;
    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      const std::uint32_t shift = slot * type_.width() % 32;
      const Expr bits = cast(bitcast(get(slot), type_.as_unsigned().scalar), Scalar::u32) << shift;
      if (shift == 0) {
        words.push_back(bits);
      } else {
        words.back() = words.back() | bits;
      }
    }
    return line_of(words);
  }

  [[nodiscard]] Id line_of(const std::vector<Expr>& lanes) const {
    Id line = out_->constant(lanes[0].type().with_lanes(static_cast<std::uint32_t>(lanes.size())), 0);
    for (std::uint32_t lane = 0; lane < lanes.size(); ++lane)
      line = out_->emit(Op::insert, {line, plane_->number(lane).id(), lanes[lane].id()});
    return line;
  }

  [[nodiscard]] Expr get(std::uint32_t slot) const {
    return {*out_, out_->access(Op::load, array_, {plane_->number(slot).id()})};
  }
  void set(std::uint32_t slot, Id value) const { out_->access(Op::store, array_, {plane_->number(slot).id(), value}); }

  const Plane* plane_;
  Builder* out_;
  std::vector<Step> lane_steps_;
  std::vector<Step> slot_steps_;
  std::uint32_t slots_;
  Type type_;
  std::uint32_t instruction_;
  std::optional<MatrixShape> step_;
  ResourceId array_;
};

}  // namespace

std::unique_ptr<Tile> fragment_tile(Plane& plane, std::string_view fragments, Scalar element, std::uint32_t instruction,
                                    std::optional<MatrixShape> step) {
  return std::make_unique<FragmentTile>(plane, fragments, element, instruction, step);
}

}  // namespace kiln::ir::matrices
