#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "tests/conformance/random/program.hpp"

namespace kiln::conformance::random {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;

struct Counter {
  i64 value;
  i64 end;
};

struct UnitState {
  Unit position;
  std::array<u32, kVariables> variables{};
  std::array<std::vector<u32>, kLocalLengths.size()> locals;
  std::vector<Counter> counters;
};

using Units = std::vector<UnitState*>;

// The units that have left the innermost loop, or its current trip.
struct Exits {
  Units broken;
  Units continued;
};

u32 load(const std::vector<u32>& array, u32 index) { return index < array.size() ? array[index] : 0; }

void append(Units& units, const Units& more) { units.insert(units.end(), more.begin(), more.end()); }

// Removes and returns the units that pass the test.
template <class Test>
Units take_if(Units& units, const Test& test) {
  Units taken;
  Units kept;
  for (UnitState* unit : units) (test(*unit) ? taken : kept).push_back(unit);
  units = std::move(kept);
  return taken;
}

u32 binary(E kind, u32 a, u32 b) {
  const i64 signed_a = static_cast<i32>(a);
  const i64 signed_b = static_cast<i32>(b);
  switch (kind) {
    case E::add: return a + b;
    case E::subtract: return a - b;
    case E::multiply: return a * b;
    case E::divide: return b == 0 ? a : a / b;
    case E::remainder: return b == 0 ? 0 : a % b;
    case E::signed_divide: return b == 0 ? a : static_cast<u32>(signed_a / signed_b);
    case E::bit_and: return a & b;
    case E::bit_or: return a | b;
    case E::bit_xor: return a ^ b;
    case E::shift_left: return a << (b % 32);
    case E::shift_right: return a >> (b % 32);
    case E::signed_shift_right: return static_cast<u32>(signed_a >> (b % 32));
    case E::min: return std::min(a, b);
    case E::max: return std::max(a, b);
    case E::less: return a < b;
    case E::less_equal: return a <= b;
    case E::signed_less: return signed_a < signed_b;
    case E::equal: return a == b;
    case E::not_equal: return a != b;
    case E::both: return a & b;
    case E::either: return a | b;
    default: throw std::logic_error("not a binary expression");
  }
}

// Runs one cube in lockstep: every unit that reaches a statement finishes it before any starts the next.
class CubeEvaluator {
 public:
  CubeEvaluator(const Program& program, u32 plane_width, Outcome& outcome)
      : program_(program), plane_width_(plane_width), outcome_(outcome) {
    shared_.fill(std::vector<u32>(program.grid.cube_units()));
  }

  // Leaves in `active` the units that reach the end of the block.
  void run(const Block& block, Units& active, Exits& exits) {
    for (const Statement& statement : block) run(statement, active, exits);
  }

 private:
  u32& slot(const UnitState& unit, u32 index) {
    return outcome_.slots.at(unit.position.absolute.linear * program_.unit_stride +
                             index % kSlots * program_.slot_stride);
  }

  u32 value(const Expression& expression, const UnitState& unit) {
    const auto operand = [&](u32 i) { return value(expression.operands[i], unit); };
    const u32 number = expression.number;
    switch (expression.kind) {
      case E::constant: return number;
      case E::variable: return unit.variables.at(number);
      case E::counter: return static_cast<u32>(unit.counters.at(number).value);
      case E::argument: return program_.argument;
      case E::absolute_pos: return unit.position.absolute.linear;
      case E::unit_pos: return unit.position.unit.linear;
      case E::unit_pos_x: return unit.position.unit.x;
      case E::unit_pos_y: return unit.position.unit.y;
      case E::cube_pos: return unit.position.cube.linear;
      case E::input: return load(program_.input, operand(0));
      case E::slot: return slot(unit, operand(0));
      case E::local: return load(unit.locals.at(number), operand(0));
      case E::shared: return load(shared_.at(number), operand(0));
      case E::low_byte: return operand(0) & 0xff;
      case E::signed_low_half: return static_cast<u32>(static_cast<i16>(operand(0)));
      case E::select: return operand(operand(0) != 0 ? 1 : 2);
      case E::negation: return 1 - operand(0);
      default: return binary(expression.kind, operand(0), operand(1));
    }
  }

  void run_loop(const Statement& loop, Units& active) {
    const bool counted = loop.kind != S::while_loop;
    const i64 step = loop.kind == S::count_down ? -i64{loop.number} : i64{counted ? loop.number : 1};
    const Units entered = active;
    for (UnitState* unit : entered) {
      unit->counters.push_back(counted ? Counter{value(loop.operands[0], *unit), value(loop.operands[1], *unit)}
                                       : Counter{1, kMaxTrips + 1});
    }
    const auto is_done = [&](const UnitState& unit) {
      const Counter& counter = unit.counters.back();
      return (step > 0 ? counter.value >= counter.end : counter.value <= counter.end) ||
             (!counted && value(loop.operands[0], unit) == 0);
    };
    Exits exits;
    while (!active.empty()) {
      append(exits.broken, take_if(active, is_done));
      run(loop.body, active, exits);
      append(active, std::exchange(exits.continued, {}));
      for (UnitState* unit : active) unit->counters.back().value += step;
    }
    for (UnitState* unit : entered) unit->counters.pop_back();
    active = exits.broken;
  }

  void run_with_local(const Statement& statement, Units& active, Exits& exits) {
    std::map<UnitState*, std::vector<u32>> outer;
    const std::vector<u32> zeros(kLocalLengths.at(statement.number));
    for (UnitState* unit : active) outer[unit] = std::exchange(unit->locals.at(statement.number), zeros);
    run(statement.body, active, exits);
    for (const auto& [unit, array] : outer) unit->locals.at(statement.number) = array;
  }

  void publish(const Statement& statement, const Units& active) {
    std::vector<u32> array = shared_.at(statement.number);
    for (const UnitState* unit : active) {
      array[(unit->position.unit.linear + value(statement.operands[1], *unit)) % array.size()] =
          value(statement.operands[0], *unit);
    }
    shared_.at(statement.number) = array;
  }

  void sum_planes(const Statement& statement, const Units& active) {
    std::map<u32, u32> sums;
    const auto plane = [&](const UnitState* unit) { return unit->position.unit.linear / plane_width_; };
    for (const UnitState* unit : active) sums[plane(unit)] += value(statement.operands[0], *unit);
    for (UnitState* unit : active) unit->variables.at(statement.number) = sums[plane(unit)];
  }

  void run_alone(const Statement& statement, UnitState& unit) {
    const u32 a = value(statement.operands.front(), unit);
    const u32 b = value(statement.operands.back(), unit);
    switch (statement.kind) {
      case S::assign: unit.variables.at(statement.number) = a; break;
      case S::record: slot(unit, a) = 31 * slot(unit, a) + b; break;
      case S::uniform_load: unit.variables[0] = load(shared_.at(statement.number), a); break;
      case S::store_local:
        if (a < kLocalLengths.at(statement.number)) unit.locals.at(statement.number)[a] = b;
        break;
      case S::add_to_total:
        if (a < kTotals) outcome_.totals[a] += b;
        break;
      default: throw std::logic_error("not a statement of one unit");
    }
  }

  void run(const Statement& statement, Units& active, Exits& exits) {
    const auto holds = [&](const UnitState& unit) { return value(statement.operands[0], unit) != 0; };
    switch (statement.kind) {
      case S::publish: publish(statement, active); break;
      case S::plane_sum: sum_planes(statement, active); break;
      case S::with_local: run_with_local(statement, active, exits); break;
      case S::if_else: {
        Units taken = take_if(active, holds);
        run(statement.body, taken, exits);
        run(statement.otherwise, active, exits);
        append(active, taken);
        break;
      }
      case S::count_up:
      case S::count_down:
      case S::while_loop: run_loop(statement, active); break;
      case S::break_if: append(exits.broken, take_if(active, holds)); break;
      case S::continue_if: append(exits.continued, take_if(active, holds)); break;
      case S::return_if: take_if(active, holds); break;
      default:
        for (UnitState* unit : active) run_alone(statement, *unit);
    }
  }

  const Program& program_;
  u32 plane_width_;
  Outcome& outcome_;
  std::array<std::vector<u32>, kSharedArrays> shared_;
};

}  // namespace

Outcome evaluate(const Program& program, u32 plane_width) {
  Outcome outcome{std::vector<u32>(u64{kSlots} * program.grid.units()), std::vector<u32>(kTotals)};
  std::vector<std::vector<UnitState>> cubes(program.grid.cubes());
  for (const Unit& position : units_of(program.grid)) {
    UnitState& unit = cubes[position.cube.linear].emplace_back(UnitState{position});
    for (u32 i = 0; i < kLocalLengths.size(); ++i) unit.locals.at(i).resize(kLocalLengths.at(i));
  }
  for (std::vector<UnitState>& cube : cubes) {
    Units active;
    for (UnitState& unit : cube) active.push_back(&unit);
    Exits exits;
    CubeEvaluator(program, plane_width, outcome).run(program.body, active, exits);
  }
  return outcome;
}

}  // namespace kiln::conformance::random
