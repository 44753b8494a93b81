#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "ir/builder.hpp"
#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/generate.hpp"

namespace kiln::fuzz::patterns {

using ir::Axis;
using ir::Id;
using ir::kU32;
using ir::Op;
using ir::ResourceId;
using ir::Scalar;

// Every value that is passed around is a u32. C++ leaves the order of a call's arguments open, but not a braced list's.
class Patterns {
 public:
  Patterns(ir::Function& function, CubeCount grid, Dice& dice)
      : out_(function),
        dice_(&dice),
        units_(static_cast<std::uint32_t>(function.cube_dim.units())),
        total_(units_ * grid.x * grid.y * grid.z) {}

  void run();

 private:
  // In grid_patterns.cpp.
  void edge();
  void strided_loop();
  void fields();
  void tiles();
  void tree();
  void sparse_row();
  void histogram();

  // In idiom_patterns.cpp.
  void row_walk();
  void records();
  void accumulators();
  void digits();
  void grid_stride();
  void chunks();
  void wavefront();
  void tallies();
  void search();

  Id word(std::uint32_t number) { return out_.constant(kU32, number); }
  Id add(Id a, std::uint32_t b) { return out_.emit(Op::add, {a, word(b)}); }
  Id times(Id a, std::uint32_t b) { return out_.emit(Op::mul, {a, word(b)}); }
  Id unit() { return out_.position(Op::unit_pos, Axis::linear); }
  Id position(Axis axis = Axis::linear) { return out_.position(Op::absolute_pos, axis); }

  ResourceId buffer(std::string_view name, bool read_only, ir::Type type = kU32) {
    const std::string unique = fmt::format("{}{}", name, out_.function().resources.size());
    return out_.declare({.type = type, .read_only = read_only, .name = unique});
  }

  Id read(Id index, ir::Type type = kU32) {
    return out_.cast(out_.access(Op::load, buffer(kLong, true, type), {index}), Scalar::u32);
  }

  // Now and then with x and y changing places.
  Id own_element() {
    if (!dice_->one_in(3)) return position();
    const auto extent = [&](Axis axis) {
      return out_.emit(Op::mul, {out_.position(Op::cube_count, axis), out_.position(Op::cube_dim, axis)});
    };
    const Id column = out_.emit(Op::add, {out_.emit(Op::mul, {position(Axis::z), extent(Axis::x)}), position(Axis::x)});
    return out_.emit(Op::add, {out_.emit(Op::mul, {column, extent(Axis::y)}), position(Axis::y)});
  }

  void record(Id value) { out_.access(Op::store, buffer("output", false), {own_element(), value}); }

  // Below `limit`, and the same in the whole launch. The compiler may or may not know it.
  Id setting(std::uint32_t limit) {
    const Id number = word(dice_->below(limit));
    if (dice_->one_in(2)) return number;
    const ResourceId argument = out_.declare({.space = ir::Space::scalar,
                                              .type = kU32,
                                              .name = fmt::format("argument{}", out_.function().resources.size())});
    return out_.emit(Op::rem, {out_.emit(Op::add, {out_.query(Op::read, argument, kU32), number}), word(limit)});
  }

  // Half the time, within one of where a cube or a row starts.
  Id threshold() {
    if (dice_->one_in(2)) return setting(total_ + 1);
    const Id start = times(setting(4), dice_->pick({units_, out_.function().cube_dim.x}));
    return add(start, dice_->below(3) - 1);
  }

  Id in_type(Op op, Scalar scalar, const ir::Ids& operands) {
    return out_.emit(op, {out_.cast(operands[0], scalar), out_.cast(operands[1], scalar)});
  }

  Scalar any_scalar() {
    return dice_->pick({Scalar::u32, Scalar::u32, Scalar::u32, Scalar::i32, Scalar::i32, Scalar::u64, Scalar::i64,
                        Scalar::u8, Scalar::i16});
  }

  Id moving(int depth) {
    if (depth == 0) {
      if (counter_ != Id::none && dice_->one_in(2)) return counter_;
      return dice_->one_in(8) ? unit() : position(dice_->pick({Axis::linear, Axis::linear, Axis::x, Axis::y}));
    }
    const Id value = moving(depth - 1);
    const Scalar scalar = any_scalar();
    const auto with = [&](Op op, Id other) { return out_.cast(in_type(op, scalar, {value, other}), Scalar::u32); };
    switch (dice_->below(10)) {
      case 0:
        return add(value, dice_->pick({1U, 3U, UINT32_MAX, 0U - 9, 0U - (total_ / 2), (1U << 31) - (total_ / 2)}));
      case 1: return out_.emit(Op::sub, {setting(2 * total_), value});
      case 2: return with(Op::mul, dice_->one_in(3) ? word(dice_->pick({UINT32_MAX, 0U - 2, 1U << 28})) : setting(4));
      case 3: {
        const Op op = dice_->pick({Op::shl, Op::shr, Op::div});
        return with(op, setting(4));
      }
      case 4: {
        const Op op = dice_->pick({Op::min, Op::max, Op::min, Op::max, Op::rem, Op::sub});
        return with(op, threshold());
      }
      case 5: {
        const Op op = dice_->pick({Op::bit_and, Op::bit_or, Op::bit_xor});
        return with(op, setting(2 * total_));
      }
      case 6: {
        // Mirrors or wraps the value at an edge.
        const Id edge = threshold();
        const Id is_beyond = in_type(Op::lt, scalar, dice_->one_in(2) ? ir::Ids{value, edge} : ir::Ids{edge, value});
        const Id other = out_.emit(Op::sub, dice_->one_in(2) ? ir::Ids{times(edge, 2), value} : ir::Ids{value, edge});
        return out_.emit(Op::select, {is_beyond, other, value});
      }
      case 7: return out_.emit(Op::select, {test(depth - 1), value, out_.emit(Op::neg, {moving(0)})});
      default: {
        const Op op = dice_->pick({Op::add, Op::add, Op::sub, Op::min, Op::max});
        return with(op, moving(0));
      }
    }
  }

  Id test(int depth) {
    ir::Ids sides{moving(depth), threshold()};
    if (dice_->one_in(2)) std::swap(sides[0], sides[1]);
    const Op op = dice_->pick({Op::lt, Op::lt, Op::le, Op::eq, Op::ne});
    const Id outcome = in_type(op, any_scalar(), sides);
    if (!dice_->one_in(4)) return outcome;
    const Op join = dice_->pick({Op::bit_and, Op::bit_or});
    return out_.emit(join, {outcome, test(0)});
  }

  ResourceId shared() { return out_.declare({.space = ir::Space::shared, .type = kU32, .length = units_}); }

  // The index counts too, since elements may be equal.
  Id sample() {
    Id index = moving(static_cast<int>(dice_->below(4)));
    if (dice_->one_in(2)) index = out_.emit(Op::sub, {add(index, kSlots * total_), threshold()});  // Across the end.
    return out_.emit(Op::add, {read(out_.cast(index, any_scalar())), index});
  }

  // Gives the sums, which `body` changes on each trip. With `stops_at_wrap`, it never wraps, as the language's `range`.
  // It is a `for`, or a `loop` as a file of `kir 1` has it.
  template <class Body>
  ir::Ids loop(const ir::Ids& begin_end_step, bool stops_at_wrap, ir::Ids sums, const Body& body) {
    const Id step = begin_end_step[2];
    const ir::Type type = out_.type(step);
    if (!dice_->one_in(3)) {
      const bool has_sign = type.is_signed() && dice_->one_in(2);
      const Id counted = out_.add_for(
          sums, begin_end_step[0], begin_end_step[1], step,
          {.direction = has_sign ? ir::Direction::by_sign : ir::Direction::up, .is_wrapping = !stops_at_wrap});
      const ir::ForLoop parts(out_.function(), out_.function()[counted]);
      sums = {parts.arguments.begin(), parts.arguments.end()};
      out_.enter(out_.function()[counted].regions[0]);
      body(parts.counter, sums);
      out_.emit(Op::continue_, sums);
      out_.leave();
      for (Id& sum : sums) sum = out_.add_result(counted, kU32);
      return sums;
    }
    ir::Ids initial{begin_end_step[0], out_.boolean(false)};
    for (const Id sum : sums) initial.push_back(sum);
    const Id owner = out_.add_loop(initial);
    out_.enter(out_.function()[owner].regions[0]);
    const ir::Ids arguments = out_.function().arguments(out_.function()[owner]);
    sums = {arguments.begin() + 2, arguments.end()};
    out_.jump_if(out_.emit(Op::le, {begin_end_step[1], arguments[0]}), Op::break_, sums);
    if (stops_at_wrap) out_.jump_if(arguments[1], Op::break_, sums);
    const Id last_safe = out_.emit(Op::sub, {out_.constant(type, type.all_ones() >> (type.is_signed() ? 1 : 0)), step});
    ir::Ids next{out_.emit(Op::add, {arguments[0], step}), out_.emit(Op::lt, {last_safe, arguments[0]})};
    body(arguments[0], sums);
    for (const Id sum : sums) next.push_back(sum);
    out_.emit(Op::continue_, next);
    out_.leave();
    for (Id& sum : sums) sum = out_.add_result(owner, kU32);
    return sums;
  }

  Id mixed(Id sum, Id value) { return out_.emit(Op::add, {times(sum, 31), value}); }

  ir::Builder out_;
  Dice* dice_;
  std::uint32_t units_;
  std::uint32_t total_;  // In the grid.
  Id counter_ = Id::none;
};

}  // namespace kiln::fuzz::patterns
