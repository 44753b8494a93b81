#include <kiln/support/error.hpp>

#include <new>

#include "bindings/c/handles.hpp"

namespace kiln::c {
namespace {

// The exception itself, so that keeping its text cannot fail.
thread_local std::exception_ptr last_failure;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

kiln_status failure(kiln_status usual) noexcept {
  last_failure = std::current_exception();
  try {
    throw;
  } catch (const BadArgument&) {
    return KILN_ERROR_ARGUMENT;
  } catch (const DeviceError&) {
    return KILN_ERROR_DEVICE;
  } catch (const OutOfMemory&) {
    return KILN_ERROR_MEMORY;
  } catch (const std::bad_alloc&) {
    return KILN_ERROR_MEMORY;
  } catch (...) {
    return usual;
  }
}

}  // namespace kiln::c

const char* kiln_last_error() try {
  if (kiln::c::last_failure) std::rethrow_exception(kiln::c::last_failure);
  return "";
} catch (const std::exception& error) {
  return error.what();
} catch (...) {
  return "a callback threw an exception";
}

const char* kiln_version() { return KILN_VERSION; }
