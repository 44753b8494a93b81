#include "tests/conformance/support/device.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <regex>

#include "tests/support/test_client.hpp"

namespace kiln::conformance {

Client& client() {
  static Client opened = open_test_client();
  return opened;
}

u32 plane_width() { return client().properties().plane_dim; }

u64 allowed_ulps(std::string_view operation) {
  static constexpr auto kApproximate =
      std::to_array<std::string_view>({"rsqrt", "exp",   "expm1", "log",  "log1p", "pow",   "sin",  "cos",  "tan",
                                       "atan2", "tanh",  "erf",   "erfc", "asin",  "acos",  "atan", "sinh", "cosh",
                                       "asinh", "acosh", "atanh", "exp2", "log2",  "log10", "cbrt", "hypot"});
  if (std::ranges::count(kApproximate, operation) != 0) return 4;
  // Vulkan allows a division 2.5 ULP, and `sqrt` what 1 / rsqrt would have.
  if (client().properties().divides_exactly) return 0;
  return operation == "a / b" ? 3 : operation == "sqrt" ? 5 : 0;
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "expected a kiln::Error";
  return {};
}

void skip_if_lacking(const Error& error) {
  const DeviceProperties& device = client().properties();
  const auto refuses = [&](const std::string& feature) {
    return std::regex_search(error.what(), std::regex(R"(^[^ ]+\.[ch]pp:\d+: .* needs )" + feature));
  };
  if ((device.has_f64 || !refuses("f64")) && (device.has_fences || !refuses("fences")) &&
      (device.has_64_bit_atomics || !refuses("64-bit (shared )?atomics")))
    return;
  [&] { GTEST_SKIP() << error.what(); }();
  // GoogleTest takes this for the end of a test whose result has been reported.
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, error.what()});
}

std::string current_test_name() { return testing::UnitTest::GetInstance()->current_test_info()->name(); }

u32 next_kernel_id() {
  static u32 last = 0;
  return ++last;
}

}  // namespace kiln::conformance
