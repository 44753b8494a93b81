#include <initializer_list>

#include "tests/conformance/random/program.hpp"
#include "tests/conformance/support/numbers.hpp"

namespace kiln::conformance::random {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;

constexpr u32 kMaxNesting = 4;
constexpr u32 kMaxLoops = 3;

// How a value differs between the units of a cube. A vectoriser has different code for each.
enum class Spread : u8 { uniform, affine, varying };

// What may stand at a place in the program.
struct Context {
  u32 nesting = 0;
  u32 loops = 0;
  bool converged = true;          // The whole cube arrives together, so barriers and uniform jumps are allowed.
  bool may_leave_loop = false;    // The innermost loop holds no barrier, so any unit may break or continue.
  bool may_return_alone = false;  // No barrier follows.
};

Expression constant(u32 value) { return {E::constant, value}; }

Expression modulo(Expression value, u32 bound) { return {E::remainder, 0, {std::move(value), constant(bound)}}; }

// Operands are drawn within braces or in statements of their own, so a seed means the same to every host compiler.
class Generator {
 public:
  explicit Generator(u32 seed) : state_(u64{seed} << 32) {}

  Program program() {
    const CubeDim dim = one_of<CubeDim>(
        {{1}, {3}, {8}, {13}, {16}, {32}, {37}, {64}, {70}, {8, 8}, {4, 6}, {16, 3}, {5, 3, 2}, {1, 19}, {2, 2, 5}});
    const CubeCount count = one_of<CubeCount>({CubeCount{1}, CubeCount{2}, CubeCount{3}, CubeCount{2, 2}});
    grid_ = {count, dim};
    const bool interleaved = chance(30);
    Program result{grid_, below(12), {}, interleaved ? kSlots : 1, interleaved ? 1 : grid_.units(), {}};
    for (u32 i = 0; i < kInputLength; ++i) result.input.push_back(chance(70) ? below(16) : below(~0U));

    Block& body = result.body;
    for (u32 variable = 0; variable < kVariables; ++variable) body.push_back(assign(variable, {}));
    has_shared_ = chance(60);
    if (has_shared_) {
      // Shared memory starts unspecified, so nothing reads it until it is filled.
      for (u32 array = 0; array < kSharedArrays; ++array) {
        body.push_back({S::publish, array, {{E::variable, kVariables - 1 - array}, constant(array)}});
      }
      for (u32 i = 0; i < 4; ++i) body.push_back(statement({}));
    }
    for (u32 i = 0; i < (has_shared_ ? 2 : 5); ++i) {
      body.push_back(statement({.converged = false, .may_return_alone = true}));
    }
    for (u32 variable = 0; variable < kVariables; ++variable) {
      body.push_back({S::record, 0, {constant(variable), {E::variable, variable}}});
    }
    return result;
  }

 private:
  u32 below(u32 bound) { return static_cast<u32>(scramble(++state_) % bound); }
  bool chance(u32 percent) { return below(100) < percent; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<u32>(choices.size()))];
  }

  Spread any_spread() { return one_of({Spread::uniform, Spread::affine, Spread::varying, Spread::varying}); }
  u32 varying_variable() { return kUniformVariables + below(kVariables - kUniformVariables); }

  Expression uniform_leaf(const Context& context) {
    if (context.loops > 0 && chance(40)) return {E::counter, below(context.loops)};
    switch (below(6)) {
      case 0: return {E::argument};
      case 1: return {E::cube_pos};
      case 2: return {E::variable, below(kUniformVariables)};
      case 3: return constant(one_of({16U, 33U, 255U, 0x7fffffffU, 0x80000000U, 0xfffffff8U, 0xffffffffU}));
      default: return constant(below(9));
    }
  }

  Expression affine(const Context& context) {
    Expression result{one_of({E::absolute_pos, E::unit_pos, E::unit_pos, E::unit_pos_x, E::unit_pos_y})};
    if (chance(30)) result = {E::multiply, 0, {result, constant(one_of({2U, 3U, 4U, 17U, 0xffffffffU}))}};
    if (chance(50)) result = {one_of({E::add, E::subtract}), 0, {result, uniform_leaf(context)}};
    return result;
  }

  // Mostly within `length`, and sometimes just or far beyond it.
  Expression index(Spread spread, const Context& context, u32 length, u32 depth = 1) {
    Expression result = value(spread, context, depth);
    return chance(spread == Spread::affine ? 20 : 80) ? modulo(result, length + 1) : result;
  }

  Expression load(const Context& context, u32 depth) {
    const u32 local = below(kLocalLengths.size());
    switch (below(has_shared_ ? 5 : 3)) {
      case 0: return {E::input, 0, {index(any_spread(), context, kInputLength, depth)}};
      case 1: return {E::slot, 0, {value(any_spread(), context, depth)}};
      case 2: return {E::local, local, {index(any_spread(), context, kLocalLengths.at(local), depth)}};
      default: return {E::shared, below(kSharedArrays), {index(any_spread(), context, grid_.cube_units(), depth)}};
    }
  }

  Expression value(Spread spread, const Context& context, u32 depth = 2) {
    if (spread == Spread::affine) return affine(context);
    const bool uniform = spread == Spread::uniform;
    if (depth == 0 || chance(20)) return uniform ? uniform_leaf(context) : Expression{E::variable, varying_variable()};
    const auto operand = [&] { return value(uniform ? spread : any_spread(), context, depth - 1); };
    switch (below(10)) {
      case 0:
      case 1:
      case 2:
        if (!uniform) return load(context, depth - 1);
        return {E::input, 0, {index(spread, context, kInputLength, depth - 1)}};
      case 3: return {E::select, 0, {condition(spread, context, 0), operand(), operand()}};
      default: break;
    }
    if (chance(10)) return {one_of({E::low_byte, E::signed_low_half}), 0, {operand()}};
    const E kind = one_of({E::add, E::add, E::add, E::subtract, E::subtract, E::multiply, E::divide, E::remainder,
                           E::signed_divide, E::bit_and, E::bit_or, E::bit_xor, E::bit_xor, E::shift_left,
                           E::shift_right, E::signed_shift_right, E::min, E::max});
    return {kind, 0, {operand(), operand()}};
  }

  Expression condition(Spread spread, const Context& context, u32 depth = 1) {
    if (depth > 0 && chance(25)) {
      const auto operand = [&] { return condition(spread == Spread::uniform ? spread : any_spread(), context, 0); };
      if (chance(20)) return {E::negation, 0, {operand()}};
      return {one_of({E::both, E::either}), 0, {operand(), operand()}};
    }
    const E kind = one_of({E::less, E::less, E::less_equal, E::signed_less, E::equal, E::not_equal});
    Expression left = value(spread, context, 1);
    Expression right = value(spread == Spread::varying ? any_spread() : Spread::uniform, context, 0);
    if (spread != Spread::affine && chance(70)) {  // Small operands make both outcomes likely.
      left = modulo(left, 2 + below(4));
      right = constant(1);
    }
    if (chance(30)) std::swap(left, right);
    return {kind, 0, {left, right}};
  }

  Statement assign(u32 variable, const Context& context) {
    Expression assigned = value(variable < kUniformVariables ? Spread::uniform : any_spread(), context);
    if (chance(50)) assigned = {E::add, 0, {{E::variable, variable}, assigned}};
    return {S::assign, variable, {assigned}};
  }

  Block block(Context context) {
    ++context.nesting;
    Block result;
    for (u32 count = 1 + below(3); count > 0; --count) result.push_back(statement(context));
    return result;
  }

  Statement branch(Context context) {
    const Spread spread = context.converged && chance(40) ? Spread::uniform : any_spread();
    context.converged = context.converged && spread == Spread::uniform;
    return {S::if_else, 0, {condition(spread, context)}, block(context), chance(50) ? block(context) : Block{}};
  }

  Statement loop(const Context& context) {
    Context inner = context;
    ++inner.loops;
    inner.converged = context.converged && chance(60);
    inner.may_leave_loop = !inner.converged;
    const auto spread = [&] { return inner.converged || chance(30) ? Spread::uniform : any_spread(); };
    const auto bound = [&](u32 most) {
      return chance(30) ? constant(most) : modulo(value(spread(), context, 1), most + 1);
    };
    const auto low = [&] { return chance(60) ? constant(0) : bound(2); };
    Statement result;
    switch (below(4)) {
      case 0: result = {S::while_loop, 0, {condition(spread(), context)}}; break;
      case 1: result = {S::count_down, 1 + below(2), {bound(5), low()}}; break;
      default: result = {S::count_up, one_of({1U, 1U, 2U}), {low(), bound(5)}}; break;
    }
    result.body = block(inner);
    result.body.push_back(effect(inner));  // Shows which trips ran to their end.
    return result;
  }

  Statement jump(S kind, Spread spread, const Context& context) {
    Expression taken = condition(spread, context);
    // A return hides all that follows it, so it is made rare.
    if (kind == S::return_if) taken = {E::both, 0, {taken, condition(spread, context)}};
    return {kind, 0, {taken}};
  }

  Statement together(const Context& context) {
    switch (below(5)) {
      case 0: return {S::uniform_load, below(kSharedArrays), {index(Spread::uniform, context, grid_.cube_units())}};
      case 1: return {S::plane_sum, varying_variable(), {value(any_spread(), context)}};
      default: return {S::publish, below(kSharedArrays), {value(Spread::varying, context), constant(below(3))}};
    }
  }

  Statement effect(const Context& context) {
    const u32 local = below(kLocalLengths.size());
    const Expression operand = value(any_spread(), context);
    switch (below(8)) {
      case 0: return {S::add_to_total, 0, {index(any_spread(), context, kTotals), operand}};
      case 1:
      case 2: return {S::store_local, local, {index(any_spread(), context, kLocalLengths.at(local)), operand}};
      case 3:
      case 4: return {S::record, 0, {chance(70) ? constant(below(kSlots)) : value(any_spread(), context, 1), operand}};
      default: return assign(context.converged && chance(30) ? below(kUniformVariables) : varying_variable(), context);
    }
  }

  Statement statement(const Context& context) {
    if (context.nesting < kMaxNesting && chance(70 - 17 * context.nesting)) {
      if (chance(10)) return {S::with_local, below(kLocalLengths.size()), {}, block(context)};
      return context.loops < kMaxLoops && chance(50) ? loop(context) : branch(context);
    }
    if (context.converged && chance(40)) return together(context);
    if (context.loops > 0 && (context.may_leave_loop || context.converged) && chance(35)) {
      const S kind = one_of({S::break_if, S::continue_if});
      return jump(kind, context.may_leave_loop ? any_spread() : Spread::uniform, context);
    }
    if ((context.may_return_alone || context.converged) && chance(10)) {
      return jump(S::return_if, context.may_return_alone ? any_spread() : Spread::uniform, context);
    }
    return effect(context);
  }

  u64 state_;
  Grid grid_{CubeCount{1}, CubeDim{1}};
  bool has_shared_ = false;
};

}  // namespace

Program generate(u32 seed) { return Generator(seed).program(); }

}  // namespace kiln::conformance::random
