#pragma once

#include <kiln/support/error.hpp>

#include <string>

namespace kiln {

// The message of the `Error` that an action throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace kiln
