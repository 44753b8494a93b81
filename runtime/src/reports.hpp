#pragma once

#include <kiln/ir/report_log.hpp>
#include <kiln/runtime/client.hpp>

#include <memory>

namespace kiln::runtime {

// Null unless the kernel prints or asserts.
std::shared_ptr<const ir::ReportLog> report_log_of(const ir::Function& function);

// The buffer that one launch of such a kernel reports to.
class Reports {
 public:
  // Adds it to the request's arguments.
  Reports(const Client& client, const ir::ReportLog& log, Request& request);

  // Waits for the launch, and hands on what it printed. Throws an `Error` if an assertion failed.
  void deliver() const;

 private:
  [[nodiscard]] std::vector<u32> records(const ir::ReportLog::Section& section, u32 count) const;

  const Client* client_;
  const ir::ReportLog* log_;
  Buffer<u32> words_;
};

}  // namespace kiln::runtime
