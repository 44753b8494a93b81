#pragma once

#include "tests/embedding/support.hpp"

namespace kiln {

// Sets a variable while it lives.
class Setting {
 public:
  Setting(const char* variable, const std::string& value) : variable_(variable) { setenv(variable, value.c_str(), 1); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { unsetenv(variable_); }

 private:
  const char* variable_;
};

}  // namespace kiln
