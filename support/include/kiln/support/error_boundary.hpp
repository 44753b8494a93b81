#pragma once

#include <kiln/support/error.hpp>

#include <exception>

// Keeps the standard library's exceptions from leaving kiln, but lets those of the user's own code through.
namespace kiln::support {

// The exception that the user's code has thrown on this thread, while it passes through kiln.
extern constinit thread_local const std::exception* users_exception;  // NOLINT(*-avoid-non-const-global-variables)

// Call it in a handler. Throws an `Error` in place of a `std::bad_alloc`, a `std::length_error` or a
// `std::system_error` that is not the user's, and rethrows anything else. It works even if no memory is left.
[[noreturn]] void rethrow_as_error();

// Calls `action`, with its exceptions translated as above. It goes around each public entry point, and may be nested.
template <class Action>
decltype(auto) translating_errors(const Action& action) {
  users_exception = nullptr;  // A new exception may have the address of one that has been handled since.
  try {
    return action();
  } catch (const std::exception&) {
    rethrow_as_error();
  }
}

// Calls a function of the user's. What that throws passes unchanged through each `translating_errors` around this call.
template <class Action>
void calling_user(const Action& action) {
  try {
    action();
    users_exception = nullptr;
  } catch (const std::exception& thrown) {
    users_exception = &thrown;
    throw;
  }
}

}  // namespace kiln::support
