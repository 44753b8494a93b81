#pragma once

#include <functional>
#include <memory>

#include "ir/report_log.hpp"
#include "runtime/devices/device.hpp"

namespace kiln::runtime {

using Printer = std::function<void(std::string_view)>;

// Null unless the kernel prints or asserts.
std::shared_ptr<const ir::ReportLog> report_log_of(const ir::Function& function);

// The buffer that one launch of such a kernel reports to.
struct Reports {
  // Waits for the device's memory, and reads it.
  using Reader = std::function<void(const Memory& from, std::span<std::byte> to)>;

  // What must be cleared before the launch.
  [[nodiscard]] AnyBuffer counts() const { return slice(words, 0, ir::ReportLog::kCountWords); }

  // Hands on what the launch printed. Throws an `Error` if an assertion failed.
  void deliver(const Reader& read, const Printer& print) const;

  std::shared_ptr<const ir::ReportLog> log;
  AnyBuffer words;
};

}  // namespace kiln::runtime
