#pragma once

#include <kiln/support/error_boundary.hpp>

// The errors that are not a mistake of the caller's.
namespace kiln::runtime {

// A driver has failed, perhaps over work that it was given earlier.
class DeviceError : public Error {
 public:
  using Error::Error;
};

using ir::OutOfMemory;

}  // namespace kiln::runtime
