#include "tests/fuzz/grid_patterns.hpp"

#include <bit>

#include "tests/fuzz/patterns.hpp"

namespace kiln::fuzz {
namespace patterns {

void Patterns::run() {
  constexpr std::array kPatterns{
      &Patterns::edge,         &Patterns::edge,      &Patterns::edge,        &Patterns::strided_loop,
      &Patterns::strided_loop, &Patterns::fields,    &Patterns::tiles,       &Patterns::tree,
      &Patterns::sparse_row,   &Patterns::histogram, &Patterns::row_walk,    &Patterns::records,
      &Patterns::accumulators, &Patterns::digits,    &Patterns::grid_stride, &Patterns::chunks,
      &Patterns::wavefront,    &Patterns::tallies,   &Patterns::search};
  if (dice_->one_in(4)) (this->*dice_->pick(kPatterns))();
  const auto last = dice_->pick(kPatterns);
  if (last == &Patterns::edge && dice_->one_in(5)) out_.jump_if(test(1), Op::return_);
  (this->*last)();
  out_.emit(Op::return_);
}

void Patterns::edge() {
  if (dice_->one_in(2)) return record(sample());
  const Id condition =
      dice_->one_in(6) ? out_.emit(Op::eq, {setting(2), word(0)}) : test(static_cast<int>(dice_->below(3)));
  record(out_.if_else(condition, [&] { return sample(); }, [&] { return dice_->one_in(3) ? sample() : word(7); }));
}

void Patterns::strided_loop() {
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
void Patterns::fields() {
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
  out_.when(dice_->one_in(2) ? out_.boolean(true) : out_.emit(Op::ne, {out_.emit(Op::rem, {unit(), word(5)}), word(1)}),
            write);
}

// More sums than there are registers, of which a few read their neighbours.
void Patterns::tiles() {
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

void Patterns::tree() {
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
void Patterns::sparse_row() {
  const Scalar scalar = dice_->pick({Scalar::u32, Scalar::i32, Scalar::i64});
  const Id begin = out_.emit(Op::add, {times(position(), 3), out_.emit(Op::rem, {read(position()), word(5)})});
  const Id end = out_.emit(Op::add, {begin, out_.emit(Op::rem, {read(position()), word(14)})});
  const ir::Ids bounds{out_.cast(add(begin, 0 - 4U), scalar), out_.cast(end, scalar),
                       out_.cast(word(1 + dice_->below(2)), scalar)};
  record(loop(bounds, false, {word(1)},
              [&](Id counter, ir::Ids& sums) { sums[0] = mixed(sums[0], read(read(counter, {Scalar::u8}))); })[0]);
}

void Patterns::histogram() {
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

}  // namespace patterns

void write_grid_patterns(ir::Function& function, CubeCount grid, Dice& dice) {
  patterns::Patterns(function, grid, dice).run();
}

}  // namespace kiln::fuzz
