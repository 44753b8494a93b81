#include "tests/fuzz/in_place.hpp"

#include <kiln/frontend/view.hpp>

#include <fmt/format.h>

#include <functional>

#include "frontend/trace/tracer.hpp"
#include "ir/passes/promote_locals.hpp"
#include "tests/fuzz/generate.hpp"
#include "tests/fuzz/values.hpp"

namespace kiln::fuzz {
namespace {

using detail::Place;
using detail::Span;
using detail::Value;
using ir::Level;
using ir::Op;
using ir::Scalar;
using ir::Type;

constexpr detail::SourceLine kHere = detail::kSameLine;
constexpr int kMaxStatementDepth = 3;

// An array, with the rule by which a unit finds its own elements in it. No other unit touches those, so any sequence
// of accesses is free of races. Each unit has `kSlots`.
struct Home {
  Type type;
  std::function<Place(Value slot)> place;
  bool is_writable = true;
  bool takes_atomics = false;
};

// Uses the untyped layer under the language's templates, so that one function serves every type.
class Updates {
 public:
  Updates(CubeCount grid, Dice& dice, const DeviceProperties& device)
      : tracer_(&detail::Tracer::at(kHere)),
        dice_(&dice),
        device_(&device),
        values_(tracer_->out(), dice, device),
        units_(static_cast<u32>(tracer_->function().cube_dim.units())),
        total_(units_ * grid.x * grid.y * grid.z) {}

  void run() {
    const Type type = dice_->one_in(2) ? dice_->pick({ir::kU32, ir::kI32, ir::kF32}) : values_.any_type();
    for (u32 count = 1 + dice_->below(2); count > 0; --count) add_home(dice_->one_in(4) ? values_.any_type() : type);
    for (u32 count = 2 + dice_->below(2); count > 0; --count) {
      const Type held = dice_->one_in(5) ? values_.any_type() : dice_->pick(homes_).type;
      variables_.push_back(variable(dice_->one_in(2) ? read(any_cell(), held) : any_value(held, 0)));
    }
    for (u32 count = 1 + dice_->below(4); count > 0; --count) add_statement(0);
    if (dice_->one_in(12)) add_chain(dice_->one_in(4) ? 100 : 6, below(128));
    if (dice_->one_in(24)) add_exits(dice_->pick({12U, 90U}));
    if (dice_->one_in(48)) add_long_loop();
    for (const Place& each : variables_) record(load(each));
    for (const std::function<void()>& copy_out : epilogue_) copy_out();
  }

 private:
  static Value word(u32 number) { return detail::constant(Scalar::u32, number, kHere); }
  static Value apply(Op op, std::initializer_list<Value> operands) { return detail::apply(op, operands, kHere); }
  static Value position(Op op) { return detail::position(op, ir::Axis::linear, Scalar::u32, kHere); }
  static Value load(const Place& place) { return detail::load(place, kHere); }
  static void store(const Place& place, Value value) { detail::store(place, {value, kHere}); }
  static Place element(const Span& span, Value index) { return detail::element(span, {index, kHere}); }
  static Place variable(Value initial) { return detail::declare_variable(initial, false, kHere); }

  Type type_of(Value value) { return tracer_->type(tracer_->value(value)); }
  Type type_of(const Place& place) {
    const Type whole = tracer_->function()[tracer_->resource(place.array)].type;
    return place.lane ? whole.element() : whole;
  }

  Value adapted(Value value, Type type) { return tracer_->publish(values_.adapt(tracer_->value(value), type)); }
  Value below(u32 count, Level level = Level::unit) { return tracer_->publish(values_.below(count, level)); }
  Value number(Type type) { return tracer_->publish(values_.tame(tracer_->out().constant(type, dice_->number(type)))); }
  Value read(const Place& place, Type type) {
    return adapted(tracer_->publish(values_.tame(tracer_->value(load(place)))), type);
  }

  // An expression in the variables, and in `extra` if that is set.
  Value any_value(Type type, int depth, Value extra = {}) {
    ir::Id made = ir::Id::none;
    values_.scoped([&] {
      for (const Place& each : variables_)
        values_.sources.push_back({type_of(each), Level::unit, tracer_->value(load(each))});
      for (int weight = 0; extra && weight < 3; ++weight)
        values_.sources.push_back({type_of(extra), Level::unit, values_.tame(tracer_->value(extra))});
      made = values_.make(type, Level::unit, depth);
    });
    return tracer_->publish(made);
  }

  Value plain_value(Type type) {
    if (dice_->one_in(3)) return number(type);
    return dice_->one_in(3) ? any_value(type, 2) : adapted(load(dice_->pick(variables_)), type);
  }

  Span buffer(const std::string& name, Type type, bool read_only = false) {
    return {tracer_->handle(values_.parameter(name, type, ir::Space::buffer, read_only))};
  }

  void record(Value value) {
    store(element(buffer(fmt::format("output{}", outputs_++), type_of(value)), position(Op::absolute_pos)), value);
  }

  // A unit's number, in an order that may not be the lanes' own.
  std::function<Value()> numbering(Op op, u32 count) {
    const u32 kind = dice_->below(8);
    const u32 turn = dice_->below(count);
    return [=] {
      if (kind == 0) return apply(Op::sub, {word(count - 1), position(op)});
      return kind == 1 ? apply(Op::rem, {apply(Op::add, {position(op), word(turn)}), word(count)}) : position(op);
    };
  }

  // The slots are whole rows, as in a struct of arrays, or neighbours, as in an array of structs.
  std::function<Value(Value)> indexing(Op op, u32 count) {
    return [unit = numbering(op, count), count, is_struct = dice_->one_in(3)](Value slot) {
      return is_struct ? apply(Op::add, {apply(Op::mul, {unit(), word(kSlots)}), slot})
                       : apply(Op::add, {apply(Op::mul, {slot, word(count)}), unit()});
    };
  }

  // A matrix with a row for each slot. It may be transposed, and cut so that some units lie outside it.
  std::function<Place(Value)> viewed(const Span& span, Type type) {
    const AnyLayout rows({{word(kSlots), word(total_)}, kHere}, type.lanes,
                         [total = total_](const AnyCoords& at) { return (at[0] * total) + at[1]; });
    const bool is_transposed = !type.is_line() && dice_->one_in(2);
    const u32 shift = dice_->pick({0U, 0U, 1U, 0U - 2});
    const AnyLayout cut =
        rows.sliced({{word(0), word(shift)}, kHere}, {{word(kSlots), word(total_ - dice_->below(2))}, kHere});
    return [span, is_transposed, layout = is_transposed ? cut.permuted({1, 0}) : cut](Value slot) {
      std::vector<Value> coords{slot, position(Op::absolute_pos)};
      if (is_transposed) std::swap(coords[0], coords[1]);
      return detail::view_element(span, layout, {coords, kHere});
    };
  }

  // Neighbouring units own the lanes of one line.
  static std::function<Place(Value)> by_lane(const Span& span, u32 lanes, const std::function<Value(Value)>& index) {
    return [=](Value slot) {
      const Value scalar = index(slot);
      return detail::lane_of(element(span, apply(Op::div, {scalar, word(lanes)})),
                             {apply(Op::rem, {scalar, word(lanes)}), kHere});
    };
  }

  void add_buffer(Type type) {
    const std::string name = fmt::format("{}{}", kState, homes_.size());
    Span span = buffer(name + "_at0", type);
    const bool takes_atomics =
        !type.is_line() && type.width() >= 32 && (type.width() == 32 || device_->has_64_bit_atomics);
    if (dice_->one_in(6)) return homes_.push_back({type, viewed(span, type)});
    const auto index = indexing(Op::absolute_pos, total_);
    if (type.is_line() && dice_->one_in(2)) return homes_.push_back({type.element(), by_lane(span, type.lanes, index)});
    if (dice_->one_in(6))
      span = detail::slice(span, {word(0), kHere}, {below(kSlots * total_ + 2, Level::cube), kHere});
    homes_.push_back({type, [=](Value slot) { return element(span, index(slot)); }, true, takes_atomics});
    if (!dice_->one_in(3)) return;

    // A second parameter reaches the same elements, from a later start.
    const u32 start = dice_->pick({0U, 0U, 1U, 5U});
    const bool read_only = dice_->one_in(2);
    const Span alias = buffer(fmt::format("{}_at{}_again", name, start), type, read_only);
    homes_.push_back(
        {type, [=](Value slot) { return element(alias, apply(Op::sub, {index(slot), word(start)})); }, !read_only});
  }

  // The array starts with data from a buffer, and goes to another at the end.
  void add_array(Type type, detail::Owner owner) {
    const bool is_shared = owner == detail::Owner::cube;
    const u32 length = is_shared ? kSlots * units_ : dice_->pick({kSlots, 300U});
    if (is_shared && u64{length} * type.bytes() > 4096) return add_buffer(type);
    const Span span = detail::declare_array(owner, type.scalar, length, type.lanes, kHere);
    const std::function<Value(Value)> index =
        is_shared ? indexing(Op::unit_pos, units_) : [](Value slot) { return slot; };
    Home home{type, [=](Value slot) { return element(span, index(slot)); }, true, is_shared && type == ir::kU32};
    if (is_shared && type.is_line() && dice_->one_in(2)) home = {type.element(), by_lane(span, type.lanes, index)};
    for (u32 slot = 0; slot < kSlots; ++slot) {
      const Value source = apply(Op::add, {position(Op::absolute_pos), word(slot * total_)});
      store(home.place(word(slot)), load(element(buffer(std::string(kLong), home.type, true), source)));
      epilogue_.emplace_back([this, home, slot] { record(load(home.place(word(slot)))); });
    }
    homes_.push_back(home);
  }

  void add_home(Type type) {
    if (dice_->one_in(2)) return add_buffer(type);
    add_array(type, dice_->pick({detail::Owner::cube, detail::Owner::unit}));
  }

  // Mostly the first slot, so that accesses meet.
  Place cell_in(const Home& home) {
    const Value slot = dice_->one_in(6)   ? below(kSlots, dice_->pick({Level::cube, Level::unit}))
                       : dice_->one_in(3) ? word(dice_->below(kSlots))
                                          : word(0);
    const Place place = home.place(slot);
    if (!home.type.is_line() || !dice_->one_in(4)) return place;
    return detail::lane_of(
        place, {dice_->one_in(2) ? word(dice_->below(home.type.lanes)) : below(home.type.lanes + 1), kHere});
  }

  Place any_cell() { return cell_in(dice_->pick(homes_)); }

  const Home& writable_home() {
    const std::size_t index = dice_->below(homes_.size());
    return homes_[homes_[index].is_writable ? index : index - 1];
  }

  // Masks that are constants and masks that are used again each take their own paths through a compiler.
  Value condition() {
    if (!conditions_.empty() && dice_->one_in(3)) return dice_->pick(conditions_);
    const Value lane = dice_->one_in(2) ? apply(Op::unit_pos_plane, {}) : position(Op::unit_pos);
    switch (dice_->below(8)) {
      case 0: return apply(Op::eq, {lane, word(dice_->below(4))});
      case 1: return apply(Op::ne, {apply(Op::bit_and, {lane, word(1 + dice_->below(3))}), word(0)});
      case 2:
        return apply(Op::lt, {lane, dice_->one_in(2) ? word(dice_->below(units_)) : below(units_ + 1, Level::cube)});
      case 3: return any_value(ir::kBool, 1);
      default: break;
    }
    const Place place = dice_->one_in(2) ? any_cell() : dice_->pick(variables_);
    const Type type = is_number(type_of(place)) ? type_of(place).element() : ir::kI32;
    const Value limit = type.is_unsigned() ? word(dice_->pick({4U, 8U, 200U})) : word(0);
    return conditions_.emplace_back(apply(Op::lt, {read(place, type), adapted(limit, type)}));
  }

  template <class Body>
  void scoped(const Body& body) {
    const std::size_t known = conditions_.size();
    body();
    conditions_.resize(known);
  }

  void add_block(int depth) {
    scoped([&] {
      for (u32 count = 1 + dice_->below(2); count > 0; --count) add_statement(depth + 1);
    });
  }

  void add_statement(int depth) {
    const u32 kind = dice_->below(depth == 0                   ? 12
                                  : depth < kMaxStatementDepth ? 40
                                                               : 400) +
                     (depth < kMaxStatementDepth ? 0 : 100);
    if (kind < 5) return add_if(depth);
    if (kind == 5) return add_loop(depth);
    if (kind == 6) return dice_->one_in(2) ? add_switch(depth) : add_struct();
    if (kind < 9 && depth == 0) return add_plane_operation();
    if (kind == 9 && loops_ > 0) return detail::jump_if(dice_->pick({Op::break_, Op::continue_}), {condition(), kHere});
    add_access();
  }

  void add_access() {
    const Home& home = writable_home();
    const Place cell = cell_in(home);
    const Type type = type_of(cell);
    const Place held = dice_->pick(variables_);
    const Type kept = type_of(held);
    switch (dice_->below(10)) {
      case 0: return store(held, read(any_cell(), kept));
      case 1: return store(cell, plain_value(type));
      case 2: return store(cell, any_value(type, 1 + static_cast<int>(dice_->below(2)), load(cell)));
      case 3: {  // Stores, and loads again.
        store(cell, plain_value(type));
        return store(held, read(any_cell(), kept));
      }
      case 4: {  // Swaps two elements, which may be the same.
        const Place other = cell_in(writable_home());
        const Value first = read(cell, type_of(other));
        store(cell, read(other, type));
        return store(other, first);
      }
      case 5: {
        const Value test = condition();
        return store(cell, apply(Op::select, {test, plain_value(type), load(cell)}));
      }
      case 6:
        if (!home.takes_atomics) break;
        return store(held, adapted(add_atomic(cell), kept));
      default: break;
    }
    // Takes an element, and leaves something else there.
    const Value left = plain_value(type);
    const Value taken = read(dice_->one_in(3) ? any_cell() : cell, kept);
    store(cell, left);
    store(held, taken);
  }

  Value add_atomic(const Place& cell) {
    const Type type = type_of(cell);
    if (!type.is_float()) {
      const Op op = dice_->pick({Op::atomic_add, Op::atomic_sub, Op::atomic_min, Op::atomic_swap, Op::atomic_xor});
      return detail::atomic(op, cell, {plain_value(type)}, kHere);
    }
    // Some devices' float atomics flush subnormals, and `min` may give either zero, so the numbers are ordinary ones.
    const auto ordinary = [&] { return adapted(apply(Op::add, {below(100), word(1)}), type); };
    store(cell, ordinary());
    const Op op = dice_->pick({Op::atomic_add, Op::atomic_sub, Op::atomic_min, Op::atomic_max, Op::atomic_swap});
    return detail::atomic(op, cell, {ordinary()}, kHere);
  }

  void add_if(int depth) {
    const detail::Handle branch = detail::open_if({condition(), kHere});
    add_block(depth);
    detail::close_arm(branch);
    if (!dice_->one_in(3)) return;
    detail::open_else(branch, kHere);
    add_block(depth);
    detail::close_arm(branch);
  }

  // An else-if chain nests as deep as it is long.
  void add_chain(u32 arms, Value selector) {
    if (arms == 0) return;
    const detail::Handle branch = detail::open_if({apply(Op::eq, {selector, word(arms - 1)}), kHere});
    const Place cell = writable_home().place(word(0));
    store(cell, number(type_of(cell)));
    detail::close_arm(branch);
    detail::open_else(branch, kHere);
    add_chain(arms - 1, selector);
    detail::close_arm(branch);
  }

  // A driver may nest all that follows each exit. In a loop, each exit also passes on every variable.
  void add_exits(u32 count) {
    const Op jump = dice_->pick({Op::return_, Op::break_, Op::continue_});
    std::vector<Place> sums;
    while (sums.size() < 12) sums.push_back(variable(below(1000)));
    const auto exits = [&] {
      for (u32 index = 0; index < count; ++index) {
        const Place& sum = sums[index % sums.size()];
        store(sum, apply(Op::add, {load(sum), load(sums[(index + 5) % sums.size()])}));
        detail::jump_if(jump, {apply(Op::eq, {apply(Op::rem, {load(sum), word(2 * count)}), word(1)}), kHere});
      }
    };
    jump == Op::return_ ? exits() : repeat(below(4), exits);
    for (const Place& sum : sums)
      store(sums[0], apply(Op::bit_xor, {apply(Op::mul, {load(sums[0]), word(3)}), load(sum)}));
    record(load(sums[0]));
  }

  // Two units make more trips than a driver's counter of 16 bits holds.
  void add_long_loop() {
    const Place state = variable(below(100));
    const Value is_chosen = apply(Op::lt, {position(Op::absolute_pos), word(2)});
    repeat(apply(Op::select, {is_chosen, apply(Op::add, {below(100), word(66'000)}), word(1)}),
           [&] { store(state, apply(Op::add, {apply(Op::mul, {load(state), word(31)}), word(7)})); });
    record(load(state));
  }

  template <class Body>
  static void repeat(Value trips, const Body& body) {
    const detail::Loop loop = detail::open_range({.begin = word(0), .end = trips, .host_step = 1, .at = kHere}).loop;
    body();
    (void)detail::close_loop(loop);
  }

  void add_switch(int depth) {
    detail::Cases cases({below(4), kHere});
    for (const u32 label : {0U, 2U, 3U}) {
      const detail::Handle branch = label == 3 ? cases.open_default(kHere) : cases.open_case({label}, kHere);
      add_block(depth);
      detail::close_arm(branch);
    }
  }

  void add_loop(int depth) {
    detail::RangeBounds bounds{.begin = word(0), .end = below(6, values_.up_to(Level::unit)), .at = kHere};
    bounds.host_step = dice_->pick({1, 1, 2, -1});
    bounds.unroll = dice_->pick({0U, 0U, 0U, 2U, 8U});
    if (bounds.host_step.negative) std::swap(bounds.begin, bounds.end);
    const detail::Loop loop = detail::open_range(bounds).loop;
    ++loops_;
    add_block(depth);
    --loops_;
    (void)detail::close_loop(loop);
  }

  // What `if_else` records for a struct: one arm loads all the members, and then overwrites where they came from.
  void add_struct() {
    std::array<std::vector<Value>, 2> arms;
    const detail::Handle branch = detail::open_if({condition(), kHere});
    scoped([&] {
      for (const Place& member : variables_) arms[0].push_back(read(any_cell(), type_of(member)));
      add_access();
    });
    detail::close_arm(branch);
    detail::open_else(branch, kHere);
    for (const Place& member : variables_) arms[1].push_back(plain_value(type_of(member)));
    detail::close_arm(branch);
    std::vector<Value> members;
    for (std::size_t index = 0; index < variables_.size(); ++index)
      members.push_back(detail::join_arms(branch, arms[0][index], arms[1][index]));
    for (std::size_t index = 0; index < variables_.size(); ++index) store(variables_[index], members[index]);
  }

  // One mask serves before the exchange and after it.
  void add_plane_operation() {
    const Place held = dice_->pick(variables_);
    const Type type = type_of(held);
    const Value mask = condition();
    if (dice_->one_in(4)) {
      apply(Op::sync_cube, {});
    } else if (dice_->one_in(2)) {
      const Value votes =
          dice_->one_in(2) ? apply(Op::popcount, {apply(Op::plane_ballot, {mask})}) : apply(Op::plane_any, {mask});
      const detail::Handle branch = detail::open_if({mask, kHere});
      const Place cell = cell_in(writable_home());
      store(cell, adapted(votes, type_of(cell)));
      detail::close_arm(branch);
    } else {
      const Value zero = tracer_->publish(tracer_->constant(type, 0));
      const Value own = apply(Op::select, {mask, read(any_cell(), type), zero});
      const Op op =
          dice_->pick({Op::plane_shuffle_xor, Op::plane_shuffle_xor, Op::plane_shuffle, Op::plane_shuffle_up});
      const Value moved = apply(op, {own, dice_->one_in(4) ? below(4) : word(1 + dice_->below(3))});
      store(held, apply(Op::select, {mask, moved, dice_->one_in(2) ? zero : load(held)}));
    }
  }

  detail::Tracer* tracer_;
  Dice* dice_;
  const DeviceProperties* device_;
  Values values_;
  u32 units_;
  u32 total_;                // In the grid.
  std::vector<Home> homes_;  // A read-only one follows the writable one that it overlaps.
  std::vector<Place> variables_;
  std::vector<Value> conditions_;  // Those that are visible here.
  std::vector<std::function<void()>> epilogue_;
  u32 outputs_ = 0;
  u32 loops_ = 0;  // Around the current statement.
};

}  // namespace

ir::Function write_in_place_updates(const ir::Header& header, CubeCount grid, Dice& dice,
                                    const DeviceProperties& device) {
  ir::Function function = detail::trace(header, {}, [&] { Updates(grid, dice, device).run(); });
  // The shrinker can follow a loop's counter only in SSA form, and must not remove a variable's first value.
  function = ir::promote_locals(function);
  // The front end notes lines of its own headers, which would make a kernel's text depend on where kiln was built.
  function.files.clear();
  // NOLINTNEXTLINE(modernize-loop-convert): an arena's iterators only read.
  for (std::size_t index = 0; index < function.nodes.size(); ++index) function.nodes[index].location = {};
  for (ir::Resource& resource : function.resources) resource.location = {};
  return function;
}

}  // namespace kiln::fuzz
