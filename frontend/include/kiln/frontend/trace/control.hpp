#pragma once

#include <kiln/frontend/trace/values.hpp>

#include <unordered_set>

// The part of `record.hpp` that concerns control flow. A handle is an `if` or a loop.
namespace kiln::detail {

Handle open_if(Use condition);
void open_else(Handle branch, SourceLine at);
void close_arm(Handle branch);

// How many calls this thread's trace has had. It tells whether an arm has recorded anything.
u64 count_calls() noexcept;
[[noreturn]] void refuse_empty_arm(SourceLine at);

// Gives a closed `if` one more result. Each value is one from its arm.
Value join_arms(Handle branch, Value if_true, Value if_false);

// The right operand of && or || is traced between these, and runs only where the left one is not `decisive`.
struct OpenShortCircuit {
  Handle branch;
  bool decisive;
  Value decided;  // The constant `decisive`.
};
OpenShortCircuit open_short_circuit(Use left, bool decisive);
Value close_short_circuit(const OpenShortCircuit& open, Value right);

// The cases of a `switch_` are branches in a row, of which at most one is taken.
class Cases {
 public:
  explicit Cases(Use selector);

  Handle open_case(std::initializer_list<WideInteger> labels, SourceLine at);
  Handle open_default(SourceLine at);

 private:
  Value selector_;
  Value is_taken_;
  std::unordered_set<u64> labels_;
  bool has_default_ = false;
};

struct Loop : Handle {
  u32 first_array = 0;  // This one and later ones were declared for the loop or in it.
};

// `own_variables` were declared just before, to hold the loop's counter.
Loop open_loop(SourceLine at, u32 unroll = 0, u32 own_variables = 0);

// Gives true if the caller must open the loop and trace its body once more. The `check` device asks for that, to see
// whether the body changes host state.
[[nodiscard]] bool close_loop(Loop loop);
void jump_if(ir::Op jump, Use condition);

struct RangeBounds {
  Value begin;
  Value end;
  Value step{};  // Unset if the step is `host_step`.
  WideInteger host_step{};
  SourceLine at;
  u32 unroll = 0;
};

struct OpenRange {
  Loop loop;
  Value counter;
};

Value range_bound(ir::Scalar type, WideInteger number, SourceLine at);
u32 unroll_factor(WideInteger factor, SourceLine at);
OpenRange open_range(const RangeBounds& bounds);

// C++ has left the loop's body without reaching its end. The next step of the trace throws.
void abandon_range(Handle loop) noexcept;

}  // namespace kiln::detail
