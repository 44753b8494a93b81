#pragma once

#include <kiln/support/error.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kiln::ir {

enum class Op {
#define KILN_OP(enumerator, name, form, domain, effect) enumerator,
#include <kiln/ir/ops.def>
};

// An operation's operands and type rule. T is the type that its `Domain` restricts, and may be a line unless it is
// called a scalar. An index is a scalar of any integer type. A guard is an optional last operand, a scalar bool: where
// it is false the access touches no memory and gives zero.
enum class Form {
  constant,      // () -> T. The immediate is the bits of every lane.
  bound,         // () -> T. A loop's argument or counter, or the result of an `if` or a loop. It is in no region.
  read,          // @scalar () -> its type, or @extent () -> u32 or u64.
  length,        // @array () -> scalar T, counted in the array's elements (lines, for an array of lines).
  position,      // () -> scalar T. The immediate is an `Axis`.
  plane_query,   // () -> u32.
  unary,         // (T) -> T.
  binary,        // (T, T) -> T.
  ternary,       // (T, T, T) -> T.
  compare,       // (T, T) -> bool, with T's lanes.
  classify,      // (T) -> bool, with T's lanes.
  select,        // (bool, T, T) -> T. The condition is a scalar or has T's lanes.
  cast,          // (T) -> any type with T's lanes. `cast_in_range` gives an integer, unspecified if T does not fit.
  bitcast,       // (T) -> a number of T's width and lanes.
  splat,         // (scalar T) -> T in any number of lanes.
  extract,       // (T, u32 lane) -> scalar. Zero if there is no such lane.
  insert,        // (T, u32 lane, scalar) -> T. Unchanged if there is no such lane.
  load,          // @array (index, guard?) -> T. `uniform_load` takes a shared array.
  store,         // @array (index, T, guard?).
  load_lane,     // @buffer or @shared (index, u32 lane, guard?) -> scalar. Only `narrow_line_loads` makes one.
  store_lane,    // @buffer or @shared (index, u32 lane, scalar, guard?). It touches no other lane of the element.
  copy,          // @array, @array (index, index). Stores the second array's element in the first array.
  clear,         // @local (). Zeroes the whole array.
  atomic,        // @buffer or @shared (index, scalar T, guard?) -> the old T.
  compare_swap,  // @buffer or @shared (index, expected T, scalar T, guard?) -> the old T.
  barrier,       // ().
  ballot,        // (scalar T) -> u64, one bit for each unit of the plane.
  elect,         // () -> bool, true in the plane's first unit.
  shuffle,      // (T, u32) -> T. From a missing unit, a shuffle gives the unit's own value and a broadcast the first's.
  report,       // (values). The immediate is one of the function's messages, which has a {} for each value.
  matrix,       // () -> a matrix of scalar T, all zero, that only operations on matrices can take. See `MatrixType`.
  matrix_fill,  // (matrix, T).
  // @array (matrix, u32 or u64 first, u32 row stride, u32 column stride, u32 count). An element lies at its distance
  // from `first`, and is cast on its way. One whose distance is not below `count` is as if out of bounds.
  matrix_access,
  product,       // (accumulator, a, b), all matrices.
  fragments,     // (a, b, T) -> T. Each unit's part of a target's own matrix instruction, which the immediate counts.
  branch,        // (scalar bool), with two regions. Each `yield` gives the results.
  loop,          // (initial values), with one region. `continue` gives the next arguments, `break` the results.
                 // The immediate asks to unroll it that many times, or `kUnrollFully`. 0 asks nothing.
  counted_loop,  // (initial values, begin T, end T, step T), with one region. See ir/for_loop.hpp.
  jump,          // (values). Ends a region. `break` and `continue` belong to the innermost loop; `return` takes none.
};

enum class Domain {
  any,
  stored,  // Not bool.
  number,  // Not bool, nor a float of 8 bits.
  integer,
  floating,  // Of at least 16 bits.
  logical,   // An integer or bool.
  boolean,
  extent,    // u32 or u64.
  word,      // A number of 32 or 64 bits.
  int_word,  // An integer of 32 or 64 bits.
  int32,     // i32 or u32.
};

enum class Effect {
  pure,     // Depends on its operands and the unit alone, and never traps: free to move, merge or drop.
  reads,    // May be dropped, but not moved past a write or a barrier.
  writes,   // Changes memory.
  barrier,  // Orders memory. Unless it is a fence, it waits for other units.
  plane,    // Exchanges values within the plane: may be dropped, but not moved.
  reports,  // Tells the host something.
  matrix,   // Changes a matrix, which belongs to the plane.
  control,
};

inline constexpr std::uint32_t kUnrollFully = UINT32_MAX;

enum class Axis { x, y, z, linear };

struct OpInfo {
  Op op;
  std::string_view name;
  Form form;
  Domain domain;
  Effect effect;
};

inline constexpr std::array kOps{
#define KILN_OP(enumerator, name, form, domain, effect) \
  OpInfo{Op::enumerator, name, Form::form, Domain::domain, Effect::effect},
#include <kiln/ir/ops.def>
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }
constexpr bool is_pure(Op op) { return info(op).effect == Effect::pure; }
constexpr bool is_jump(Op op) { return info(op).form == Form::jump; }
constexpr bool is_loop(Op op) { return op == Op::loop || op == Op::for_; }
constexpr bool has_regions(Op op) { return op == Op::if_ || is_loop(op); }
constexpr bool is_atomic(Op op) { return info(op).form == Form::atomic || info(op).form == Form::compare_swap; }
constexpr bool is_lane_access(Op op) { return op == Op::load_lane || op == Op::store_lane; }
constexpr bool is_fence(Op op) { return op == Op::fence_cube || op == Op::fence_device; }
constexpr bool is_matrix_operation(Op op) { return info(op).effect == Effect::matrix || op == Op::matrix_store; }

constexpr bool is_math_function(Op op) {
  switch (op) {
#define KILN_MATH(name, form) case Op::name:
#include <kiln/ir/ops.def>
    return true;
    default: return false;
  }
}

// What an atomic, other than a swap, does to the old element and its operand.
constexpr Op arithmetic_of(Op atomic) {
  switch (atomic) {
    case Op::atomic_add: return Op::add;
    case Op::atomic_sub: return Op::sub;
    case Op::atomic_min: return Op::min;
    case Op::atomic_max: return Op::max;
    case Op::atomic_and: return Op::bit_and;
    case Op::atomic_or: return Op::bit_or;
    case Op::atomic_xor: return Op::bit_xor;
    default: support::internal_error("this atomic has no arithmetic");
  }
}

// Whether the operation addresses memory: its first operand is an index, and it may have a guard.
constexpr bool is_access(Op op) {
  return info(op).form == Form::load || op == Op::store || is_lane_access(op) || is_atomic(op);
}

// Whether it reads or writes elements of the arrays that it names.
constexpr bool uses_elements(Op op) { return is_access(op) || info(op).form == Form::matrix_access || op == Op::copy; }

// Whether the immediate holds a `ResourceId`, or two; see `Node::resource`.
constexpr bool has_resource(Op op) {
  return uses_elements(op) || op == Op::read || op == Op::length || op == Op::clear;
}

constexpr std::size_t resource_count(Op op) { return op == Op::copy ? 2 : has_resource(op) ? 1 : 0; }

// Whether each lane of the result is `evaluate` of the same lane of the operands.
constexpr bool is_elementwise(Op op) {
  switch (info(op).form) {
    case Form::unary:
    case Form::binary:
    case Form::ternary:
    case Form::compare:
    case Form::classify:
    case Form::select:
    case Form::cast:
    case Form::bitcast: return is_pure(op);
    default: return false;
  }
}

// The number of operands, a guard aside. Loops, jumps and reports take any number more.
constexpr std::size_t arity(Op op) {
  switch (info(op).form) {
    case Form::unary:
    case Form::classify:
    case Form::cast:
    case Form::bitcast:
    case Form::splat:
    case Form::load:
    case Form::ballot:
    case Form::branch: return 1;
    case Form::binary:
    case Form::compare:
    case Form::extract:
    case Form::store:
    case Form::copy:
    case Form::load_lane:
    case Form::atomic:
    case Form::shuffle:
    case Form::matrix_fill: return 2;
    case Form::ternary:
    case Form::select:
    case Form::insert:
    case Form::store_lane:
    case Form::compare_swap:
    case Form::product:
    case Form::fragments: return 3;
    case Form::matrix_access: return 5;
    default: return 0;
  }
}

// What `evaluate` takes. Any other operation may have any number of operands.
inline constexpr std::size_t kMaxElementwiseOperands = 3;

// How many of its first operands are matrices.
constexpr std::size_t matrix_operands(Op op) {
  if (op == Op::matrix || !is_matrix_operation(op)) return 0;
  return op == Op::matrix_multiply_add ? 3 : 1;
}

}  // namespace kiln::ir
