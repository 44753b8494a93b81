#pragma once

#include <kiln/kiln.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "tests/conformance/support/grid.hpp"

namespace kiln::conformance {

// The device under test, as the environment selects it.
Client& client();

u32 plane_width();

// A test of several types leaves out only f64 on a device that lacks it.
inline bool has_f64() { return client().properties().has_f64; }

// How many floats may lie between a result and the correctly rounded one, for an operation named as in `float_test`.
u64 allowed_ulps(std::string_view operation);

// The message of the `Error` that `action` throws. The test fails if it throws none.
std::string refusal_of(const std::function<void()>& action);

// Ends the test as skipped if this refuses a feature that the device reports as absent, and names a line of C++.
void skip_if_lacking(const Error& error);

std::string current_test_name();
u32 next_kernel_id();

// A kernel made from a lambda that may capture. A `Kernel` takes a plain function, so all lambdas of one signature
// share one, and a comptime id tells them apart in the cache.
template <class... Parameters>
class TestKernel {
 public:
  using Body = std::function<void(Parameters...)>;

  TestKernel(Body body, KernelOptions options) : body_(std::move(body)), options_(options) {}

  template <class... Arguments>
  void launch(const Grid& grid, const Arguments&... arguments) const try {
    launching = &body_;
    Kernel{name_.c_str(), trace, options_}.launch(client(), grid.count, grid.dim, id_, arguments...);
  } catch (const Error& error) {
    skip_if_lacking(error);
    throw;
  }

 private:
  static void trace(Comptime<u32> /*id*/, Parameters... parameters) { (*launching)(parameters...); }

  static inline const Body* launching = nullptr;
  Body body_;
  KernelOptions options_;
  std::string name_ = current_test_name();
  u32 id_ = next_kernel_id();
};

template <class Lambda>
auto test_kernel(Lambda body, KernelOptions options = {}) {
  return TestKernel(std::function(std::move(body)), options);
}

}  // namespace kiln::conformance
