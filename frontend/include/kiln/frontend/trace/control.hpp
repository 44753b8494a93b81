#pragma once

#include <kiln/frontend/trace/values.hpp>

#include <unordered_set>

// The tracer's functions for control flow; see `values.hpp`. Here a `Handle` identifies an `if` or a loop.
namespace kiln::detail {

// A function of the library holds one of these while it traces. Its operations then get the line of the user's call,
// which is where an error or a remark is of use. The user's own functions that it calls keep their lines.
class CallSite {
 public:
  explicit CallSite(SourceLine at);
  CallSite(const CallSite&) = delete;
  CallSite& operator=(const CallSite&) = delete;
  ~CallSite();

 private:
  SourceLine outer_{nullptr, 0};
};

Handle open_if(Use condition);
void open_else(Handle branch, SourceLine at);
void close_arm(Handle branch);

// Returns how often this thread's tracer has been called. Comparing two counts shows whether an arm traced anything.
u64 count_calls() noexcept;
[[noreturn]] void refuse_empty_arm(SourceLine at);

// Adds a result to a closed `if`, and returns it. `if_true` comes from the first arm and `if_false` from the second.
Value join_arms(Handle branch, Value if_true, Value if_false);

// The right operand of && or || is traced between `open_short_circuit` and `close_short_circuit`. It runs only where
// the left operand differs from `decisive`, which is false for && and true for ||.
struct OpenShortCircuit {
  Handle branch;
  bool decisive;
  Value decided;  // The constant `decisive`.
};
OpenShortCircuit open_short_circuit(Use left, bool decisive);
Value close_short_circuit(const OpenShortCircuit& open, Value right);

// Traces the cases of a `switch_` as a sequence of `if`s, of which at most one is taken.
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
  u32 first_array = 0;  // The arrays from this index on were declared inside the loop.
};

Loop open_loop(SourceLine at);

// Returns true if the caller must open the loop again and trace its body a second time. The `check` device asks for
// that, to detect a body that changes host state.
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

// Notes that C++ left a loop's body early, as `break` or `return` does. The next call to the tracer throws.
void abandon_range(Handle loop) noexcept;

}  // namespace kiln::detail
