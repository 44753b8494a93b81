#include <kiln/support/error_boundary.hpp>

#include <fmt/format.h>

#include <new>
#include <system_error>

namespace kiln::support {
namespace {

// Making an exception's message takes memory, but copying an exception does not. This one is never destroyed, since
// static destructors may call kiln.
const OutOfMemory& prepared_error() {
  static const OutOfMemory& error = *new OutOfMemory("the host is out of memory");
  return error;
}

[[gnu::constructor]] void prepare_while_there_is_memory() { prepared_error(); }

}  // namespace

constinit thread_local const std::exception* users_exception = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

void rethrow_as_error() {
  try {
    throw;
  } catch (const std::exception& thrown) {
    if (&thrown == users_exception) throw;
  }
  try {
    try {
      throw;
    } catch (const std::length_error& error) {
      throw OutOfMemory(fmt::format("the host cannot hold that much: {}", error.what()));
    } catch (const std::system_error& error) {
      throw Error(fmt::format("the system has refused a request: {}", error.what()));
    }
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(prepared_error());
  }
}

}  // namespace kiln::support
