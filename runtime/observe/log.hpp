#pragma once

#include <kiln/runtime/devices.hpp>

#include "runtime/launch/launchable.hpp"
#include "runtime/observe/variant.hpp"

// The lines that KILN_LOG writes to the standard error.
namespace kiln::runtime {

// The line for a kernel that was not in memory. It needs nothing more of its request.
class LoggedMiss {
 public:
  LoggedMiss(const ClientState& state, const Request& request, bool in_pieces);

  // Says also how it differs from the nearest kernel of its name that this process has had.
  void write(bool was_on_disk, Seconds tracing, Seconds rest) const;

 private:
  [[nodiscard]] std::string compare_and_remember() const;

  std::string name_;
  std::string place_;
  std::string subject_;
  Variant variant_;
};

// Writes a line for a kernel's first, tenth, hundredth and so on.
void log_hit(const ClientState& state, const Request& request, const Launchable& kernel);

// One whole line, which those of other threads do not cut into.
void write_note(std::string_view text);

}  // namespace kiln::runtime
