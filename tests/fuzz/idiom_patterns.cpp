// The idioms of GPU code that the CPU compiler rearranges, and the near misses that it must leave alone.

#include "ir/expr.hpp"
#include "tests/fuzz/patterns.hpp"

namespace kiln::fuzz::patterns {

using ir::Expr;

// Each unit goes along a row of its own. It may write the row as it goes, and read what it has just written.
void Patterns::row_walk() {
  const ir::Type type{dice_->pick({Scalar::u32, Scalar::u32, Scalar::u8, Scalar::u16, Scalar::u64})};
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::i32});
  const std::uint32_t pace = dice_->pick({1, 1, 1, 2});
  const Expr length(out_, setting(40));
  const Expr row = Expr(out_, position()) * ((length + 2) * pace);
  const bool writes = dice_->one_in(2);
  const ResourceId written = buffer(kState, false, type);
  const ResourceId source = writes && dice_->one_in(2) ? written : buffer(kLong, true, type);
  // Rows that are only read may overlap, so that more of them are within the array.
  const Expr spacing(out_, setting(5));
  const Expr from = source == written ? row : (Expr(out_, position()) * spacing) - dice_->below(3);
  const ir::Ids bounds{out_.cast(setting(4), scalar), out_.cast(length.id(), scalar), out_.cast(word(1), scalar)};
  const auto walk = [&] {
    record(loop(bounds, dice_->one_in(2), {word(1)}, [&](Id counter, ir::Ids& sums) {
      const Expr along = cast(Expr(out_, counter), Scalar::u32) * pace;
      for (std::uint32_t field = 0; field < pace; ++field) {
        const Id element = out_.access(Op::load, source, {(from + along + field).id()});
        sums[0] = mixed(sums[0], out_.cast(element, Scalar::u32));
        if (!writes) continue;
        const Expr target = row + along + (field + dice_->below(2));
        out_.access(Op::store, written, {target.id(), out_.cast(sums[0], type.scalar)});
      }
    })[0]);
  };
  out_.when(dice_->one_in(2) ? out_.boolean(true) : test(0), walk);
}

// Reads some members of a struct, each perhaps only if the one before passes a test, and writes those of another.
void Patterns::records() {
  const ir::Type type{dice_->pick({Scalar::u32, Scalar::u32, Scalar::u8, Scalar::u16, Scalar::u64})};
  const std::uint32_t size = 2 + dice_->below(dice_->pick({3, 18}));
  const ResourceId array = buffer(dice_->one_in(4) ? "input" : kLong, true, type);
  const Expr chosen(out_,
                    dice_->one_in(2) ? read(position(), {Scalar::u8}) : moving(static_cast<int>(dice_->below(2))));
  const Expr first = chosen * size;
  const auto members = [&](const auto& self, std::uint32_t left) -> Id {
    const Id own = out_.cast(out_.access(Op::load, array, {(first + dice_->below(size)).id()}), Scalar::u32);
    if (left == 0) return own;
    const auto rest = [&] { return mixed(self(self, left - 1), own); };
    return dice_->one_in(2) ? rest() : out_.if_else(((Expr(out_, own) & 3) != 1).id(), rest, [&] { return own; });
  };
  const Expr sum(out_, members(members, 1 + dice_->below(5)));
  if (dice_->one_in(2)) return record(sum.id());
  const ResourceId output = buffer(kState, false, type);
  const Expr own = Expr(out_, own_element()) * size;
  for (std::uint32_t step = 0, field = dice_->below(size); step < size + 3; ++step) {
    field = dice_->one_in(6) ? dice_->below(size) : (field + 1) % size;
    Expr value = cast(sum + step, type.scalar);
    if (!dice_->one_in(3))
      value = value +
              Expr(out_, out_.access(Op::load, output, {(own + (dice_->one_in(4) ? dice_->below(size) : field)).id()}));
    out_.access(Op::store, output, {(own + field).id(), value.id()});
  }
}

// Keeps sums in a buffer during a loop that may make no trip, and reads the same elements again in each trip. Another
// parameter may be the same buffer.
void Patterns::accumulators() {
  const std::string name = fmt::format("{}{}_at0", kState, out_.function().resources.size());
  const ResourceId sums = out_.declare({.type = kU32, .name = name});
  const ResourceId other = dice_->one_in(3) ? out_.declare({.type = kU32, .name = name + "_again"}) : sums;
  const Expr own = Expr(out_, position()) * dice_->pick({3, 3, 4});
  const Id fixed = moving(1);
  loop({word(0), dice_->one_in(3) ? out_.emit(Op::rem, {unit(), word(4)}) : setting(6), word(1)}, false, {},
       [&](Id counter, ir::Ids& none) {
         const Expr trip(out_, counter);
         for (std::uint32_t count = 1 + dice_->below(3); count > 0; --count) {
           const Expr index = own + (dice_->one_in(8) ? trip % 3 : like(own, dice_->below(3)));
           const Expr choice = (trip + Expr(out_, unit())) % 3;
           if (dice_->one_in(6)) out_.jump_if((choice == 0).id(), Op::break_, none);
           out_.when(dice_->one_in(2) ? out_.boolean(true) : (choice == 1).id(), [&] {
             const ResourceId source = dice_->one_in(3) ? other : sums;
             const Id old = out_.access(Op::load, source, {(own + dice_->below(3)).id()});
             const Id step = (Expr(out_, read(fixed)) + trip).id();
             out_.access(Op::store, sums, {index.id(), mixed(old, step)});
           });
         }
       });
}

// Takes an index apart by `/` and `%`, once or in each trip of a loop.
void Patterns::digits() {
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::u32, Scalar::i32, Scalar::i32, Scalar::u64, Scalar::i64});
  const auto base = [&] {
    const Expr size(out_, setting(dice_->pick({5U, 70U, 3 * units_, 3 * units_})));
    const Expr wide = cast(dice_->one_in(3) ? size / 16 * 64 : size, scalar);
    return dice_->one_in(10) ? -wide : wide;
  };
  const std::array bases{base(), base()};
  const auto take_apart = [&](Id start) {
    const std::uint32_t shift = dice_->pick({0U, 0U, 0U, 7U, 0U - (total_ / 2), (1U << 31) - (total_ / 2)});
    const Expr index = cast(Expr(out_, add(times(start, dice_->pick({1, 1, 1, 3})), shift)), scalar);
    const Expr low = index % bases[0];
    const Expr high = index / bases[0];
    const Expr second = dice_->one_in(2) ? low : high;
    Id sum = word(0);
    for (const Expr digit : {low, high, second / bases[1], second % bases[1]}) {
      const Id narrow = out_.cast(digit.id(), Scalar::u32);
      sum = mixed(sum, out_.emit(Op::add, {read(narrow), narrow}));
    }
    return sum;
  };
  if (!dice_->one_in(3)) return record(take_apart(position()));
  record(loop({position(), setting(3 * total_), word(total_)}, false, {word(1)},
              [&](Id counter, ir::Ids& sums) { sums[0] = mixed(sums[0], take_apart(counter)); })[0]);
}

// A grid-stride loop. Its iterations may depend on the same unit's earlier ones, or on which unit makes them.
void Patterns::grid_stride() {
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::u32, Scalar::i32});
  const std::uint32_t size = dice_->pick({1, 1, 2});
  const ResourceId array = buffer(kState, false);
  const Expr step = Expr(out_, out_.position(Op::cube_count, Axis::linear)) * units_;
  const ir::Ids bounds{out_.cast(position(), scalar), out_.cast(setting(4 * total_), scalar), cast(step, scalar).id()};
  loop(bounds, dice_->one_in(2), {}, [&](Id counter, ir::Ids&) {
    const Expr own = cast(Expr(out_, counter), Scalar::u32);
    Id value = read((own + dice_->below(3)).id());
    if (dice_->one_in(8)) value = mixed(value, dice_->one_in(2) ? unit() : out_.position(Op::cube_pos, Axis::x));
    const Expr earlier = dice_->pick({own, own, own, own, own - step, own - total_, own % step});
    value = mixed(out_.access(Op::load, array, {((earlier * size) + dice_->below(size)).id()}), value);
    out_.access(Op::store, array, {((own * size) + dice_->below(size)).id(), value});
    if (dice_->one_in(4)) out_.access(Op::atomic_add, buffer("totals", false), {(own % 50).id(), value});
  });
}

// Each unit takes every `units`th element of its cube's chunk, and tests in the loop's body whether that exists.
void Patterns::chunks() {
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::i32});
  const Expr shift = cast(Expr(out_, word(dice_->pick({0U, 0U, 0U - (2 * units_), (1U << 31) - units_}))), scalar);
  const Expr end = cast(Expr(out_, setting(6 * units_)), scalar) + shift;
  const Expr first = cast(Expr(out_, dice_->one_in(2) ? unit() : position()), scalar) + shift;
  record(loop({word(0), setting(7), word(1)}, false, {word(1)}, [&](Id counter, ir::Ids& sums) {
    const Expr index = first + (cast(Expr(out_, counter), scalar) * units_);
    const auto take = [&] { return mixed(sums[0], read((index - shift).id())); };
    const Expr exists = dice_->one_in(2) ? index < end : index <= end;
    if (dice_->one_in(2)) {
      sums[0] = out_.if_else(exists.id(), take, [&] { return add(sums[0], 1); });
    } else {
      out_.jump_if((!exists).id(), Op::break_, sums);
      sums[0] = take();
    }
  })[0]);
}

// The units sweep a shared tile along a column or a diagonal, which may start or end outside it.
void Patterns::wavefront() {
  const std::uint32_t width = 5 + dice_->below(8);
  const std::uint32_t length = (std::min(units_, 64U) * width) - dice_->below(width);
  const ResourceId tile = out_.declare({.space = ir::Space::shared, .type = kU32, .length = length});
  loop({unit(), word(length), word(units_)}, false, {},
       [&](Id index, ir::Ids&) { out_.access(Op::store, tile, {index, read(index)}); });
  out_.emit(Op::sync_cube);
  const Expr own(out_, unit());
  const Expr column = dice_->one_in(2) ? own * width : length - (own * width);
  const Expr start = column - (width * dice_->below(3));
  loop({word(0), word(20 + dice_->below(10)), word(1)}, false, {}, [&](Id counter, ir::Ids&) {
    const Expr cell = start + Expr(out_, counter);
    const Id left = out_.access(Op::load, tile, {(cell - 1).id()});
    const Id value = mixed(left, out_.access(Op::load, tile, {(cell + width).id()}));
    out_.emit(Op::sync_cube);
    out_.when(((own + Expr(out_, counter)) % 7 != 0).id(), [&] { out_.access(Op::store, tile, {cell.id(), value}); });
    out_.emit(Op::sync_cube);
  });
  record(out_.access(Op::load, tile, {(dice_->one_in(2) ? own : start).id()}));
}

// Atomics on a buffer, with whole numbers, so that no order rounds. A counter's tickets go to units in any order, but
// each is given once.
void Patterns::tallies() {
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::i32, Scalar::f32, Scalar::f32});
  const Expr key(out_, read(position(), {Scalar::u8}));
  const Id index = dice_->pick({key.id(), key.id(), position(), setting(3), out_.position(Op::cube_pos, Axis::x)});
  const Op op = dice_->pick({Op::atomic_add, Op::atomic_add, Op::atomic_sub, Op::atomic_min, Op::atomic_max});
  out_.when(dice_->one_in(2) ? out_.boolean(true) : (key % 3 != 0).id(), [&] {
    if (!dice_->one_in(3)) {
      const Expr value = cast((cast(key % 8, Scalar::i32) * 2) - 7, scalar);
      out_.access(op, buffer("totals", false, {scalar}), {index, value.id()});
      return;
    }
    const bool falls = dice_->one_in(3);
    const Id amount = word(dice_->pick({1, 1, 2}));
    const ResourceId counters = buffer("totals", false);
    const Expr ticket(out_, out_.access(falls ? Op::atomic_sub : Op::atomic_add, counters, {setting(3), amount}));
    const Expr place = falls ? -ticket : ticket;
    out_.access(Op::store, buffer("output", false), {place.id(), (place + 1).id()});
  });
}

// Probes a table around a ring, and does more work on the way out if it finds what it looks for.
void Patterns::search() {
  const Expr slots(out_, setting(dice_->pick({4U, 2 * total_})));
  const ResourceId keys = buffer(kLong, true);
  const ResourceId marks = buffer("output", false);
  const Id start = read(position());
  const Id limit = setting(9);
  const Id owner = out_.add_loop({start, word(0)});
  out_.enter(out_.function()[owner].regions[0]);
  const ir::Ids arguments = out_.function().arguments(out_.function()[owner]);
  const Expr slot(out_, arguments[0]);
  const Expr trips(out_, arguments[1]);
  out_.jump_if(out_.emit(Op::le, {limit, trips.id()}), Op::break_, {dice_->one_in(2) ? word(0) : slot.id()});
  const Expr key(out_, out_.access(Op::load, keys, {slot.id()}));
  const Id found = out_.add_if((key % 3 == 1).id());
  out_.enter(out_.function()[found].regions[0]);
  if (dice_->one_in(3)) out_.access(Op::store, marks, {position(), trips.id()});
  out_.emit(Op::break_, {add(read(slot.id()), 1)});
  out_.leave();
  out_.enter(out_.function()[found].regions[1]);
  out_.emit(Op::yield);
  out_.leave();
  const Id next = ((slot + dice_->pick({1, 1, 7})) % slots).id();
  out_.emit(Op::continue_, {next, (trips + 1).id()});
  out_.leave();
  record(out_.add_result(owner, kU32));
}

}  // namespace kiln::fuzz::patterns
