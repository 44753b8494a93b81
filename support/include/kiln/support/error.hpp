#pragma once

#include <stdexcept>
#include <string_view>

namespace kiln {

// Everything that kiln throws. The message names the cause and, for a kernel, the C++ line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The host or a device has no memory left. The client can still be used.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// A driver has failed, perhaps over work that it was given earlier.
class DeviceError : public Error {
 public:
  using Error::Error;
};

namespace support {

// Reports a fault in kiln itself, as opposed to a user's mistake.
[[noreturn]] void internal_error(std::string_view what, const char* file = __builtin_FILE(),
                                 int line = __builtin_LINE());

}  // namespace support
}  // namespace kiln
