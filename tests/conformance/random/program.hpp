#pragma once

#include <kiln/kiln.hpp>

#include <array>
#include <string>
#include <vector>

#include "tests/conformance/support/grid.hpp"

// Random structured programs over u32, free of races and of divergent barriers. Each is traced through the DSL and
// evaluated by plain C++.
namespace kiln::conformance::random {

inline constexpr u32 kUniformVariables = 2;  // The first variables. They only ever hold values uniform in the cube.
inline constexpr u32 kVariables = 6;
inline constexpr u32 kSlots = 4;  // Each unit's own elements of the output.
inline constexpr u32 kInputLength = 100;
inline constexpr u32 kTotals = 5;
inline constexpr std::array<u32, 2> kLocalLengths{3, 11};
inline constexpr u32 kSharedArrays = 2;  // With an element for each unit.
inline constexpr u32 kMaxTrips = 4;      // Of a `while_`.

struct Expression {
  // clang-format off
  enum class Kind : u8 {
    constant,  // `number`.
    variable,  // Variable `number`.
    counter,   // Of the enclosing loop at depth `number`.
    argument, absolute_pos, unit_pos, unit_pos_x, unit_pos_y, cube_pos,
    input,     // input[a].
    slot,      // The unit's slot a % kSlots.
    local,     // Local array `number` at a.
    shared,    // Shared array `number` at a.
    low_byte, signed_low_half,
    add, subtract, multiply, divide, remainder, signed_divide, bit_and, bit_or, bit_xor,
    shift_left, shift_right, signed_shift_right, min, max,
    select,    // a ? b : c.
    // Conditions.
    less, less_equal, signed_less, equal, not_equal, both, either, negation,
  };
  // clang-format on

  Kind kind;
  u32 number = 0;
  std::vector<Expression> operands;
};

struct Statement {
  enum class Kind : u8 {
    assign,        // Variable `number` = a.
    record,        // Slot a % kSlots = 31 * itself + b.
    store_local,   // Local array `number` at a = b.
    add_to_total,  // atomic_add(totals, a, b).
    publish,       // Between two barriers, stores a in shared array `number`, at (unit_pos() + b) % units.
    uniform_load,  // Variable 0 = uniform_load(shared array `number`, a).
    plane_sum,     // Variable `number` = plane_sum(a).
    with_local,    // Runs `body` with local array `number` declared afresh.
    if_else,       // If a, `body`; if not, `otherwise`.
    count_up,      // range(a, b, `number`).
    count_down,    // range(a, b, -`number`), as i32.
    while_loop,    // While a, at most kMaxTrips times. The counter is 1 in the first trip.
    break_if,
    continue_if,
    return_if,
  };

  Kind kind;
  u32 number = 0;
  std::vector<Expression> operands;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

using Block = std::vector<Statement>;

struct Program {
  Grid grid;
  u32 argument;
  std::vector<u32> input;
  u32 unit_stride;  // A slot is at absolute_pos() * unit_stride + slot * slot_stride.
  u32 slot_stride;
  Block body;
};

struct Outcome {
  std::vector<u32> slots;
  std::vector<u32> totals;
};

Program generate(u32 seed);

// The kernel for `generate(*seed)`. `slots` and `totals` start as zeros.
void trace(Comptime<u32> seed, Val<u32> argument, Array<const u32> input, Array<u32> slots, Array<u32> totals);

Outcome evaluate(const Program& program, u32 plane_width);

std::string to_string(const Program& program);

}  // namespace kiln::conformance::random
