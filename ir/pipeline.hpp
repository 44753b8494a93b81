#pragma once

#include <kiln/ir/function.hpp>

#include <functional>
#include <string_view>

namespace kiln::ir {

// Sees the function after each pass.
using PassObserver = std::function<void(std::string_view pass, const Function&)>;

// Whether KILN_VERIFY is set, as it is in the tests.
bool verifies_passes();

// A function on its way through passes. If `verifies_passes`, it is verified after each.
class Pipeline {
 public:
  explicit Pipeline(Function function, PassObserver observer = {})
      : function_(std::move(function)), observer_(std::move(observer)) {}

  template <class Pass, class... Settings>
  void run(std::string_view name, const Pass& pass, const Settings&... settings) {
    function_ = pass(function_, settings...);
    finish(name);
  }

  [[nodiscard]] const Function& function() const { return function_; }
  Function take() { return std::move(function_); }

  // Throws an internal error that blames the pass if the function is not valid.
  void verify_after(std::string_view pass) const;

 private:
  void finish(std::string_view pass) const;

  Function function_;
  PassObserver observer_;
};

// Simplifies, then sweeps away dead code.
void tidy(Pipeline& pipeline);

// Decides whether a traced or parsed kernel is accepted, the same way for every device, and throws an `Error` if not.
// The result is in SSA form, folded and free of dead code. It is what `KILN_DUMP` writes and what a compiler takes.
Function prepare(Function function, const PassObserver& observer = {});

// What the `check` device runs in place of the prepared function: each access that a unit makes is still there, but for
// loads whose values nothing uses.
Function prepare_for_checking(Function function);

// A compiler that weighs hoisting against the registers it takes is better left to decide.
enum class Invariants : std::uint8_t { hoisted, left };

// What every compiler does first: unrolls short loops, makes bounds checks explicit, and removes those that cannot
// fail. `large_buffers` says that a buffer may hold more than `kMaxNarrowLength` scalars.
void optimise(Pipeline& pipeline, bool large_buffers, Invariants invariants = Invariants::hoisted);

}  // namespace kiln::ir
