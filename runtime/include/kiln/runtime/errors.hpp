#pragma once

#include <kiln/ir/error.hpp>

// The errors that are not a mistake of the caller's.
namespace kiln::runtime {

// A driver has failed, perhaps over work that it was given earlier.
class DeviceError : public Error {
 public:
  using Error::Error;
};

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace kiln::runtime
