#pragma once

#include <kiln/ir/function.hpp>

#include <span>

namespace kiln::ir {

enum class Direction : std::uint8_t {
  up,       // The step is added, while the counter is below the end.
  down,     // The step is subtracted, while the counter is above the end.
  by_sign,  // The step is added, and its sign says on which side of the end the counter must be.
};

// What a `for` holds in its immediate.
struct ForOptions {
  Direction direction = Direction::up;
  // By default a `for` never wraps: it also ends when its next count would not fit in the type, and a step of zero
  // makes no trips. A wrapping one is C's `for (i = begin; i < end; i += step)`, which is cheaper to run.
  bool is_wrapping = false;
  std::uint32_t unroll = 0;  // As for a `loop`.

  [[nodiscard]] constexpr std::uint64_t packed() const {
    return unroll | (static_cast<std::uint64_t>(direction) << 32) | (static_cast<std::uint64_t>(is_wrapping) << 40);
  }
  static constexpr ForOptions unpack(std::uint64_t bits) {
    return {static_cast<Direction>((bits >> 32) & 0xff), (bits >> 40) != 0, static_cast<std::uint32_t>(bits)};
  }
};

// The parts of a `for` node:
//
//   %total: f32 = for %counter: u32 = %begin below %end step %step (%sum: f32 = %initial) {
//     continue %next_sum
//   }
//
// Each carried value has one slot, which is the same among the node's operands, the body's arguments, the operands of
// each `continue` and `break`, and the results. When the count runs out, the results are the arguments. The bounds
// follow the initial values, and the counter follows the arguments.
struct ForLoop : ForOptions {
  static constexpr std::size_t kBounds = 3;

  ForLoop(const Function& function, const Node& node)
      : ForOptions(unpack(node.immediate)),
        initial(std::span(node.operands).first(node.operands.size() - kBounds)),
        arguments(std::span(function.arguments(node)).first(initial.size())),
        counter(function.arguments(node).back()),
        begin(node.operands[initial.size()]),
        end(node.operands[initial.size() + 1]),
        step(node.operands[initial.size() + 2]),
        type(function[begin].type),
        constant_step(function.constant(step)) {}

  // Whether a plain sum could differ from the next count, so that the loop needs a further test.
  [[nodiscard]] bool may_overflow() const { return !is_wrapping && constant_step != 1; }

  std::span<const Id> initial;
  std::span<const Id> arguments;
  Id counter;
  Id begin;
  Id end;
  Id step;
  Type type;
  std::optional<Bits> constant_step;
};

inline void replace_end(Node& loop, Id end) { loop.operands[loop.operands.size() - ForLoop::kBounds + 1] = end; }

// Changes a `for` whose counter is known not to overflow, and whose step is known not to be zero.
inline void drop_overflow_test(Node& loop) { loop.immediate |= ForOptions{.is_wrapping = true}.packed(); }

// The arguments of a `loop` or a `for` that a `continue` gives.
inline std::span<const Id> carried_arguments(const Function& function, const Node& loop) {
  return loop.op == Op::for_ ? ForLoop(function, loop).arguments : function.arguments(loop);
}

// The least and the greatest integer of a type.
constexpr Bits greatest_bits(Type type) { return type.all_ones() >> (type.is_signed() ? 1 : 0); }
constexpr Bits least_bits(Type type) { return (greatest_bits(type) + 1) & type.all_ones(); }

}  // namespace kiln::ir
