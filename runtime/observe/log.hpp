#pragma once

#include <kiln/runtime/devices.hpp>

#include "runtime/launch/launchable.hpp"
#include "runtime/observe/variant.hpp"

// The lines that KILN_LOG writes to the standard error.
namespace kiln::runtime {

// The log line for a kernel that was not in the memory cache. It copies what it needs, so it may outlive the request.
class LoggedMiss {
 public:
  LoggedMiss(const ClientState& state, const Request& request, bool in_pieces);

  // Writes the line, which also says how the kernel differs from the most similar earlier kernel of the same name.
  void write(bool was_on_disk, Seconds tracing, Seconds rest) const;

 private:
  [[nodiscard]] std::string compare_and_remember() const;

  std::string name_;
  std::string place_;
  std::string subject_;
  Variant variant_;
};

// Counts a hit in the memory cache, and logs a kernel's first, tenth, hundredth hit and so on.
void log_hit(const ClientState& state, const Request& request, const Launchable& kernel);

// Writes one line to standard error in a single call, so that the lines of different threads do not interleave.
void write_note(std::string_view text);

}  // namespace kiln::runtime
