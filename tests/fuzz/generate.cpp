#include "tests/fuzz/generate.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <charconv>
#include <optional>

#include "tests/fuzz/grid_patterns.hpp"
#include "tests/fuzz/in_place.hpp"
#include "tests/fuzz/values.hpp"

namespace kiln::fuzz {
namespace {

using ir::Id;
using ir::Level;
using ir::Op;
using ir::ResourceId;
using ir::Type;

constexpr std::string_view kNamePrefix = "fuzz ";
constexpr int kMaxDepth = 3;

// Where a statement stands. Each level is the widest group of units that agree on the thing named.
struct Context {
  Level reach = Level::cube;            // Getting here.
  Level returns = Level::cube;          // Returning, from here to the kernel's end.
  Level trips = Level::cube;            // Leaving or continuing the innermost loop.
  std::optional<ir::Ids> next_count{};  // What a `continue` gives, if this is in a loop.
  int depth = 0;
};

bool has_grid_patterns(std::uint32_t seed) { return seed % 2 == 1; }
bool updates_in_place(std::uint32_t seed) { return seed % 8 == 2 || seed % 8 == 6 || seed % 8 == 7; }

ir::Header header_for(std::uint32_t seed, Dice& dice) {
  const CubeDim cube =
      dice.one_in(3)
          ? CubeDim{1 + dice.below(70)}
          : dice.pick<CubeDim>({{32}, {64}, {16}, {1}, {8, 4}, {16, 3}, {5, 3, 2}, {3, 7}, {1, 9}, {33, 2}, {4, 2, 4}});
  return {.name = fmt::format("{}{}", kNamePrefix, seed),
          .cube_dim = cube,
          .math = dice.one_in(4) ? Math::standard : Math::strict};
}

class Generator {
 public:
  Generator(std::uint32_t seed, const DeviceProperties& device)
      : dice_(seed),
        function_(header_for(seed, dice_)),
        values_(out_, dice_, device),
        grid_(grid_of(seed)),
        units_(static_cast<std::uint32_t>(function_.cube_dim.units())),
        plane_dim_(device.plane_dim),
        has_64_bit_atomics_(device.has_64_bit_atomics),
        has_fences_(device.has_fences),
        is_unit_major_(dice_.one_in(2)) {}

  ir::Function run() {
    for (int count = 0; count < 2; ++count) declare_local({});
    if (dice_.one_in(2)) declare_shared();
    for (const Level level : {Level::cube, Level::plane, Level::unit}) {
      for (std::uint32_t count = dice_.below(level == Level::cube ? 8 : 3); count > 0; --count)
        add_statement({level, level});
    }
    for (const Values::Source& source : std::vector(values_.sources)) {
      if (source.value == Id::none && function_[source.array].length == 1)
        record(out_.access(Op::load, source.array, {word(0)}));
    }
    record(values_.make(values_.any_type(), Level::unit));
    out_.emit(Op::return_);
    return std::move(function_);
  }

 private:
  Id word(std::uint32_t number) { return values_.word(number); }
  Id unit_pos() { return out_.position(Op::unit_pos, ir::Axis::linear); }
  Level at_least(Level least) { return std::max(least, values_.up_to(Level::unit)); }

  void add_block(const Context& context) {
    values_.scoped([&] {
      for (std::uint32_t count = 1 + dice_.below(3); count > 0; --count) add_statement(context);
    });
  }

  void add_statement(const Context& context) {
    const bool may_nest = context.depth < kMaxDepth;
    const std::uint32_t kind = dice_.below(21);
    if (kind < 3 && may_nest) return add_if(context);
    if (kind < 5 && may_nest) return add_loop(context);
    if (kind < 8 && add_jump(context)) return;
    if (kind < 10 && add_exchange(context)) return;
    if (kind < 12 && context.reach != Level::unit) return add_plane_operation();
    if (kind < 15 && add_assignment(context)) return;
    if (kind == 15) return declare_local(context);
    if (kind == 16) return add_atomic();
    if (kind == 17) return add_approximation();
    const Level level = kind == 18 ? values_.up_to(Level::unit) : Level::unit;
    const Id value = values_.make(values_.any_type(), level);
    values_.sources.push_back({out_.type(value), level, value});
    record(value);
  }

  Id own_slot() {
    const Id slot = dice_.one_in(5) ? values_.below(kSlots, Level::unit) : word(sites_++ % kSlots);
    const Id position = out_.position(Op::absolute_pos, ir::Axis::linear);
    const Id stride = word(is_unit_major_ ? kSlots : units_ * grid_.x * grid_.y * grid_.z);
    return out_.emit(
        Op::add, {out_.emit(Op::mul, {is_unit_major_ ? position : slot, stride}), is_unit_major_ ? slot : position});
  }

  // An integer is mixed into its slot, so that every trip of a loop counts.
  void record(Id value) {
    const Type type = out_.type(value);
    const ResourceId output =
        values_.parameter(fmt::format("output{}", type.is_integer() ? 0 : sites_ / kSlots % 3), type);
    const Id slot = own_slot();
    if (type.is_integer())
      value = out_.emit(Op::add,
                        {out_.emit(Op::mul, {out_.access(Op::load, output, {slot}), out_.constant(type, 31)}), value});
    out_.access(Op::store, output, {slot, value});
  }

  void declare_local(const Context& context) {
    const Type type = values_.any_type();
    const std::uint32_t length = dice_.one_in(4) ? 2 + dice_.below(9) : 1;
    const Level level = length == 1 && dice_.one_in(2) ? at_least(context.reach) : Level::unit;
    const ResourceId array = out_.declare({.space = ir::Space::local, .type = type, .length = length});
    out_.access(Op::clear, array);
    out_.access(Op::store, array, {word(dice_.below(length)), values_.make(type, level, 1)});
    values_.sources.push_back({type, level, Id::none, array});
  }

  bool add_assignment(const Context& context) {
    std::vector<Values::Source> locals;
    for (const Values::Source& source : values_.sources) {
      if (source.value == Id::none && function_[source.array].space == ir::Space::local &&
          source.level >= context.reach)
        locals.push_back(source);
    }
    if (locals.empty()) return false;
    const Values::Source local = dice_.pick(locals);
    const std::uint32_t length = function_[local.array].length;
    out_.access(Op::store, local.array,
                {length == 1 ? word(0) : values_.index(length, values_.up_to(Level::unit)),
                 values_.make(local.type, local.level)});
    return true;
  }

  void add_if(Context context) {
    const Level level = dice_.one_in(2) ? Level::unit : values_.up_to(Level::unit);
    context.reach = std::max(context.reach, level);
    ++context.depth;
    const Id condition = dice_.one_in(4) && level == Level::unit
                             ? out_.emit(Op::lt, {unit_pos(), values_.below(units_ + 1, Level::cube)})
                             : values_.make(ir::kBool, level);
    out_.either(
        condition, [&] { add_block(context); },
        [&] {
          if (dice_.one_in(2)) add_block(context);
        });
  }

  // Counts between two small numbers in either direction, often at the edge of the type, where the counter could wrap.
  // A step that is computed may be zero.
  Id add_for(Id low, Id high, Id step, std::uint32_t unroll) {
    using ir::Direction;
    const Type type = out_.type(low);
    const bool goes_down = dice_.one_in(3);
    const bool is_at_edge = dice_.one_in(3);
    const bool is_wrapping = !is_at_edge && !goes_down && step == Id::none && dice_.one_in(4);
    if (step == Id::none) step = out_.constant(type, dice_.pick({1U, 1U, 2U, 3U}));
    if (is_at_edge) {
      const Id shift = out_.constant(type, goes_down ? least_bits(type) : greatest_bits(type) - 7);
      low = out_.emit(Op::add, {low, shift});
      high = out_.emit(Op::add, {high, shift});
    }
    Direction direction = goes_down ? Direction::down : Direction::up;
    if (type.is_signed() && dice_.one_in(2)) {
      direction = Direction::by_sign;
      if (goes_down) step = out_.emit(Op::neg, {step});
    }
    return out_.add_for({}, goes_down ? high : low, goes_down ? low : high, step, {direction, is_wrapping, unroll});
  }

  void add_loop(Context context) {
    context.reach = context.trips = at_least(context.reach);
    ++context.depth;
    const Type type = dice_.pick({ir::kU32, ir::kU32, ir::kI32, ir::kU64, Type{ir::Scalar::u8}});
    const auto bound = [&](std::uint32_t mask) {
      const Id any =
          dice_.one_in(3) ? out_.constant(type, dice_.below(8)) : values_.make(type, values_.up_to(context.trips), 1);
      return out_.emit(Op::bit_and, {any, out_.constant(type, mask)});
    };
    const std::uint32_t unroll = dice_.one_in(5) ? dice_.pick({1U, 2U, 3U, ir::kUnrollFully}) : 0;
    const Id low = bound(1);
    const Id high = bound(7);
    const bool is_for = !dice_.one_in(3);
    const Id loop =
        is_for ? add_for(low, high, dice_.one_in(3) ? bound(3) : Id::none, unroll) : out_.add_loop({low}, unroll);
    out_.enter(function_[loop].regions[0]);
    const Id counter = function_.arguments(function_[loop])[0];
    context.next_count = ir::Ids{};
    if (!is_for) {
      out_.jump_if(out_.emit(Op::le, {high, counter}), Op::break_);
      context.next_count = ir::Ids{out_.emit(Op::add, {counter, out_.constant(type, dice_.pick({1U, 1U, 2U, 3U}))})};
    }
    values_.scoped([&] {
      values_.sources.push_back({type, context.trips, counter});
      add_block(context);
      if (context.trips != Level::unit && dice_.one_in(3)) add_divergent_tail(context);
    });
    out_.emit(Op::continue_, *context.next_count);
    out_.leave();
  }

  // After a trip's last barrier its units may part, since they meet again in the next trip.
  void add_divergent_tail(Context context) {
    const auto let_some_continue = [&] {
      out_.jump_if(out_.emit(Op::eq, {values_.below(3, Level::unit), word(1)}), Op::continue_, *context.next_count);
    };
    if (dice_.one_in(2)) {
      // The arm assigns no variable: one that reaches the next trip by two ways would no longer count as uniform.
      const auto arm = [&] {
        values_.scoped([&] { add_exchange(context); });
        let_some_continue();
      };
      out_.either(values_.make(ir::kBool, context.trips), arm, [] {});
    } else {
      let_some_continue();
    }
    context.reach = Level::unit;
    add_block(context);
  }

  bool add_jump(const Context& context) {
    const bool in_loop = context.next_count.has_value() && !dice_.one_in(4);
    const Level level = in_loop ? context.trips : context.returns;
    if (context.reach > level || (!in_loop && dice_.one_in(2))) return false;
    const Op jump = in_loop ? dice_.pick({Op::break_, Op::continue_}) : Op::return_;
    const Id rarely = out_.emit(Op::eq, {values_.below(in_loop ? 3 : 5, level), word(1)});
    out_.jump_if(rarely, jump, jump == Op::continue_ ? *context.next_count : ir::Ids{});
    return true;
  }

  // Units write shared memory only between two barriers, and each to an element of its own.
  void declare_shared() {
    for (std::optional<ResourceId>* array : {&for_cube_, &for_planes_}) {
      const Type type = values_.any_type();
      *array = out_.declare({.space = ir::Space::shared, .type = type, .length = units_});
      out_.access(Op::store, **array, {unit_pos(), values_.make(type, Level::unit, 1)});
    }
    out_.emit(Op::sync_cube);
    values_.sources.push_back({function_[*for_cube_].type, Level::unit, Id::none, *for_cube_});
  }

  bool add_exchange(const Context& context) {
    if (!for_cube_ || context.reach == Level::unit) return false;
    const bool in_cube = context.reach == Level::cube && !dice_.one_in(4);
    const ResourceId array = in_cube ? *for_cube_ : *for_planes_;
    const Type type = function_[array].type;
    const Id value = values_.make(type, Level::unit);
    const Id place =
        in_cube
            ? out_.emit(Op::rem, {out_.emit(Op::add, {unit_pos(), values_.below(units_, Level::cube)}), word(units_)})
            : unit_pos();
    out_.emit(in_cube ? Op::sync_cube : Op::sync_plane);
    out_.access(Op::store, array, {place, value});
    out_.emit(in_cube ? Op::sync_cube : Op::sync_plane);
    const Id read = in_cube
                        ? out_.access(Op::uniform_load, array, {values_.below(units_, Level::cube)})
                        : out_.access(Op::load, array,
                                      {out_.emit(Op::bit_xor, {unit_pos(), values_.below(plane_dim_, Level::unit)})});
    values_.sources.push_back({type, in_cube ? Level::cube : Level::unit, read});
    return true;
  }

  void add_plane_operation() {
    const Type type = values_.any_type();
    Id value = values_.make(type, Level::unit);
    Op op = dice_.pick(
        {Op::plane_broadcast, Op::plane_shuffle, Op::plane_shuffle_xor, Op::plane_shuffle_up, Op::plane_shuffle_down});
    if (type.is_bool() && dice_.one_in(2))
      op = dice_.pick({Op::plane_all, Op::plane_any, type.is_line() ? Op::plane_any : Op::plane_ballot});
    if (is_number(type) && dice_.one_in(2))
      op = dice_.pick({Op::plane_sum, Op::plane_min, Op::plane_max, Op::plane_inclusive_sum, Op::plane_exclusive_sum,
                       type.is_float() ? Op::plane_sum : Op::plane_prod});
    const bool is_extreme = op == Op::plane_min || op == Op::plane_max;
    if (type.is_float() && arity(op) == 1 && !is_extreme) {
      // Terms of one sign cannot cancel, so the order of the sum changes only its last bits.
      value = out_.emit(Op::min, {out_.emit(Op::abs, {value}), out_.number(type, 100)});
      out_.access(Op::store, values_.parameter(kSummed, type), {own_slot(), out_.emit(op, {value})});
      return;
    }
    ir::Ids operands{value};
    if (arity(op) == 2)
      operands.push_back(
          values_.below(plane_dim_ + 2, values_.up_to(op == Op::plane_broadcast ? Level::plane : Level::unit)));
    const Id result = is_extreme ? values_.unsigned_zero(out_.emit(op, operands)) : out_.emit(op, operands);
    const bool differs =
        op == Op::plane_inclusive_sum || op == Op::plane_exclusive_sum || (arity(op) == 2 && op != Op::plane_broadcast);
    values_.sources.push_back({out_.type(result), differs ? Level::unit : Level::plane, result});
    record(result);
  }

  // Either all units share a buffer that only one kind of atomic changes, or each has slots of its own and sees the
  // result.
  void add_atomic() {
    const Type type =
        has_64_bit_atomics_ ? dice_.pick({ir::kU32, ir::kI32, ir::kU64, ir::kI64}) : dice_.pick({ir::kU32, ir::kI32});
    const Id value = values_.make(type, values_.up_to(Level::unit), 1);
    const Op op =
        dice_.pick({Op::atomic_add, Op::atomic_sub, Op::atomic_min, Op::atomic_max, Op::atomic_or, Op::atomic_xor});
    if (dice_.one_in(4) && has_fences_) out_.emit(dice_.pick({Op::fence_cube, Op::fence_device}));
    if (!dice_.one_in(3)) {
      out_.access(op, values_.parameter(info(op).name, type), {values_.index(5, values_.up_to(Level::unit)), value});
      return;
    }
    const Op own = dice_.pick({op, Op::atomic_and, Op::atomic_swap, Op::atomic_compare_swap});
    ir::Ids operands{own_slot(), value};
    if (own == Op::atomic_compare_swap) operands.insert(operands.begin() + 1, out_.constant(type, dice_.below(2)));
    record(out_.access(own, values_.parameter("own", type), operands));
  }

  void add_approximation() {
    Type type = values_.any_type();
    if (!type.is_float() || type.is_fp8()) type = type.with_scalar(ir::Scalar::f32);
    Op op = Op::constant;
    while (!is_math_function(op) && op != Op::rsqrt) op = dice_.pick(ir::kOps).op;
    ir::Ids operands;
    while (operands.size() < arity(op)) operands.push_back(values_.make(type, Level::unit, 1));
    if (op == Op::copysign) op = Op::hypot;
    out_.access(Op::store, values_.parameter(kApproximate, type), {own_slot(), out_.emit(op, operands)});
  }

  Dice dice_;
  ir::Function function_;
  ir::Builder out_{function_};
  Values values_;
  CubeCount grid_;
  std::uint32_t units_;
  std::uint32_t plane_dim_;
  bool has_64_bit_atomics_;
  bool has_fences_;
  bool is_unit_major_;
  std::uint32_t sites_ = 0;
  std::optional<ResourceId> for_cube_;
  std::optional<ResourceId> for_planes_;
};

}  // namespace

std::uint32_t seed_of(const ir::Function& function) {
  const std::string& name = function.name;
  std::uint32_t seed = 0;
  if (!name.starts_with(kNamePrefix) ||
      std::from_chars(&name[kNamePrefix.size()], name.data() + name.size(), seed).ec != std::errc{})
    fail(function, {}, "the fuzzer's kernels are named \"fuzz\" and a seed");
  return seed;
}

CubeCount grid_of(std::uint32_t seed) {
  const std::uint32_t layers = seed % 7 == 0 ? 2 : 1;
  if (!has_grid_patterns(seed)) return {1 + (seed % 3), seed % 5 == 0 ? 2U : 1U, layers};
  return seed % 11 == 0 ? CubeCount{2, 33 + (seed % 3), layers} : CubeCount{2 + (seed % 5), 1 + (seed % 3), layers};
}

ir::Function generate(std::uint32_t seed, const DeviceProperties& device) {
  Dice dice(seed);
  if (updates_in_place(seed)) return write_in_place_updates(header_for(seed, dice), grid_of(seed), dice, device);
  if (!has_grid_patterns(seed)) return Generator(seed, device).run();
  ir::Function function(header_for(seed, dice));
  write_grid_patterns(function, grid_of(seed), dice);
  return function;
}

}  // namespace kiln::fuzz
