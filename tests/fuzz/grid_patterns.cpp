#include "tests/fuzz/grid_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "ir/builder.hpp"
#include "tests/fuzz/generate.hpp"

namespace kiln::fuzz {
namespace {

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

  void run() {
    constexpr std::array kPatterns{
        &Patterns::edge,   &Patterns::edge,  &Patterns::edge, &Patterns::strided_loop, &Patterns::strided_loop,
        &Patterns::fields, &Patterns::tiles, &Patterns::tree, &Patterns::sparse_row,   &Patterns::histogram};
    if (dice_->one_in(4)) (this->*dice_->pick(kPatterns))();
    const auto last = dice_->pick(kPatterns);
    if (last == &Patterns::edge && dice_->one_in(5)) out_.jump_if(test(1), Op::return_);
    (this->*last)();
    out_.emit(Op::return_);
  }

 private:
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
    switch (dice_->below(9)) {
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
      case 6: return out_.emit(Op::select, {test(depth - 1), value, out_.emit(Op::neg, {moving(0)})});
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

  // The index counts too, since elements may be equal.
  Id sample() {
    Id index = moving(static_cast<int>(dice_->below(4)));
    if (dice_->one_in(2)) index = out_.emit(Op::sub, {add(index, kSlots * total_), threshold()});  // Across the end.
    return out_.emit(Op::add, {read(out_.cast(index, any_scalar())), index});
  }

  void edge() {
    if (dice_->one_in(2)) return record(sample());
    const Id condition =
        dice_->one_in(6) ? out_.emit(Op::eq, {setting(2), word(0)}) : test(static_cast<int>(dice_->below(3)));
    record(out_.if_else(condition, [&] { return sample(); }, [&] { return dice_->one_in(3) ? sample() : word(7); }));
  }

  // Gives the sums, which `body` changes on each trip. With `stops_at_wrap`, it never wraps, as the language's `range`.
  // It is a `for`, or a `loop` as a file of `kir 1` has it.
  template <class Body>
  ir::Ids loop(const ir::Ids& begin_end_step, bool stops_at_wrap, ir::Ids sums, const Body& body) {
    const Id step = begin_end_step[2];
    const ir::Type type = out_.type(step);
    if (!dice_->one_in(3)) {
      const Id counted =
          out_.add_for(sums, begin_end_step[0], begin_end_step[1], step, {.is_wrapping = !stops_at_wrap});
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

  void strided_loop() {
    const Scalar scalar = dice_->pick({Scalar::u32, Scalar::u32, Scalar::i32, Scalar::u8});
    const std::uint32_t length = scalar == Scalar::u8 ? 255 : 3 * total_;
    // Near the type's largest value, only the flag ends the loop.
    const std::uint32_t shift = scalar == Scalar::u32 && dice_->one_in(5) ? 0U - length : 0;
    // The start is below `length`, or else the shift would wrap it and the loop would make billions of trips.
    const Id begin = add(dice_->pick({unit(), position(), setting(std::min(9U, length))}), shift);
    const Id end = dice_->one_in(4) && shift == 0 ? add(position(), length / 2) : add(setting(length), shift);
    const Id step = add(setting((length / 3) + 1), (length / 8) + 1);
    const bool stops_at_wrap = shift != 0 || scalar == Scalar::u8 || dice_->one_in(2);
    const ir::Ids bounds{out_.cast(begin, scalar), out_.cast(end, scalar), out_.cast(step, scalar)};
    record(loop(bounds, stops_at_wrap, {word(1)}, [&](Id counter, ir::Ids& sums) {
      counter_ = add(out_.cast(counter, Scalar::u32), 0 - shift);
      if (dice_->one_in(5)) out_.jump_if(test(0), Op::break_, sums);
      sums[0] = mixed(sums[0], sample());
      counter_ = Id::none;
    })[0]);
  }

  // An array of structures. A field may be left out, or read between the stores.
  void fields() {
    const std::uint32_t count = 2 + dice_->below(3);
    const ir::Type type{dice_->pick({Scalar::u32, Scalar::u32, Scalar::u8, Scalar::u64})};
    const ResourceId array = buffer("output", false, type);
    const Id element = dice_->one_in(2)
                           ? position()
                           : out_.emit(Op::rem, {out_.emit(Op::add, {position(), setting(total_)}), word(total_)});
    const Id first = times(element, count);
    const std::uint32_t turn = dice_->below(count);
    const auto write = [&] {
      for (std::uint32_t field = dice_->one_in(8) ? 1 : 0; field < count; ++field) {
        const Id value =
            dice_->one_in(8) ? out_.access(Op::load, array, {add(first, turn)}) : add(read(position()), field);
        out_.access(Op::store, array, {add(first, (field + turn) % count), out_.cast(value, type.scalar)});
      }
    };
    out_.when(
        dice_->one_in(2) ? out_.boolean(true) : out_.emit(Op::ne, {out_.emit(Op::rem, {unit(), word(5)}), word(1)}),
        write);
  }

  ResourceId shared() { return out_.declare({.space = ir::Space::shared, .type = kU32, .length = units_}); }

  // More sums than there are registers, of which a few read their neighbours.
  void tiles() {
    const ResourceId tile = shared();
    ir::Ids initial;
    for (std::uint32_t count = 1 + dice_->below(40); count > 0; --count) initial.push_back(add(unit(), count));
    const ir::Ids totals = loop({word(0), add(setting(3), 1), word(1)}, false, initial, [&](Id trip, ir::Ids& sums) {
      out_.access(Op::store, tile, {unit(), read(out_.emit(Op::add, {times(trip, total_), position()}))});
      out_.emit(Op::sync_cube);
      const ir::Ids before = sums;
      for (std::uint32_t round = 0; round < 2; ++round) {
        const Id own = out_.access(Op::load, tile, {add(unit(), round)});
        for (Id& sum : sums) {
          const Id other =
              dice_->one_in(16) ? dice_->pick(before) : out_.access(Op::load, tile, {word(dice_->below(units_))});
          sum = dice_->one_in(40) ? other : out_.emit(Op::add, {sum, out_.emit(Op::mul, {own, other})});
        }
      }
      out_.emit(Op::sync_cube);
    });
    Id all = word(0);
    for (const Id total : totals) all = mixed(all, total);
    record(all);
  }

  void tree() {
    const ResourceId array = shared();
    out_.access(Op::store, array, {unit(), read(position())});
    for (std::uint32_t half = std::bit_floor(units_) / 2; half > 0; half /= 2) {
      out_.emit(Op::sync_cube);
      const Id bound = word(dice_->one_in(4) ? dice_->below(half + 1) : half);
      out_.when(out_.emit(Op::lt, {unit(), bound}), [&] {
        const Id own = out_.access(Op::load, array, {unit()});
        out_.access(Op::store, array, {unit(), mixed(own, out_.access(Op::load, array, {add(unit(), half)}))});
      });
    }
    out_.emit(Op::sync_cube);
    record(out_.access(Op::load, array, {unit()}));
  }

  // Rows may start before the arrays, and run past their ends.
  void sparse_row() {
    const Scalar scalar = dice_->pick({Scalar::u32, Scalar::i32});
    const Id begin = out_.emit(Op::add, {times(position(), 3), out_.emit(Op::rem, {read(position()), word(5)})});
    const Id end = out_.emit(Op::add, {begin, out_.emit(Op::rem, {read(position()), word(14)})});
    const ir::Ids bounds{out_.cast(add(begin, 0 - 4U), scalar), out_.cast(end, scalar),
                         out_.cast(word(1 + dice_->below(2)), scalar)};
    record(loop(bounds, false, {word(1)},
                [&](Id counter, ir::Ids& sums) { sums[0] = mixed(sums[0], read(read(counter, {Scalar::u8}))); })[0]);
  }

  void histogram() {
    const ResourceId bins = out_.declare({.space = ir::Space::shared, .type = kU32, .length = 256});
    const auto each_bin = [&](const auto& body) {
      loop({unit(), word(256), word(units_)}, false, {}, [&](Id bin, ir::Ids&) { body(bin); });
    };
    each_bin([&](Id bin) { out_.access(Op::store, bins, {bin, word(0)}); });
    out_.emit(Op::sync_cube);
    out_.access(Op::atomic_add, bins, {read(position(), {dice_->pick({Scalar::u8, Scalar::u8, Scalar::i8})}), unit()});
    out_.emit(Op::sync_cube);
    const Id count = out_.access(Op::load, bins, {unit()});
    if (dice_->one_in(2)) return record(count);
    const Op merge = dice_->pick({Op::atomic_add, Op::atomic_sub, Op::atomic_max, Op::atomic_xor});
    out_.access(merge, buffer("totals", false), {dice_->one_in(2) ? unit() : read(position(), {Scalar::u8}), count});
  }

  ir::Builder out_;
  Dice* dice_;
  std::uint32_t units_;
  std::uint32_t total_;  // In the grid.
  Id counter_ = Id::none;
};

}  // namespace

void write_grid_patterns(ir::Function& function, CubeCount grid, Dice& dice) { Patterns(function, grid, dice).run(); }

}  // namespace kiln::fuzz
