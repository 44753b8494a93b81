#pragma once

#include <kiln/support/error_boundary.hpp>
#include <kiln/support/float_mode.hpp>
#include <kiln/support/stack.hpp>

#include <optional>
#include <type_traits>

namespace kiln::support {

// Calls `action` so that the state of the calling thread cannot affect it: on a large stack, in the default
// floating-point mode, and with its exceptions translated to `Error`. It goes around all tracing and compiling, and may
// be nested. `operations` is the size of the kernel, or 0 if that is not known yet.
template <class Action>
auto isolated(std::size_t operations, const Action& action) {
  using Result = decltype(action());
  if constexpr (std::is_void_v<Result>) {
    const DefaultFloatMode mode;
    translating_errors([&] { Stack::run_on_large(operations, action); });
  } else {
    std::optional<Result> result;
    isolated(operations, Callback([&] { result.emplace(action()); }));
    return Result(std::move(*result));
  }
}

}  // namespace kiln::support
