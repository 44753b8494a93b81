#include "reports.hpp"

#include <kiln/ir/expansions/reports.hpp>

#include <cstdio>

#include "client_state.hpp"

namespace kiln::runtime {

std::shared_ptr<const ir::ReportLog> report_log_of(const ir::Function& function) {
  return has_reports(function) ? std::make_shared<const ir::ReportLog>(function) : nullptr;
}

Reports::Reports(const Client& client, const ir::ReportLog& log, Request& request)
    : client_(&client), log_(&log), words_(client.empty<u32>(log.words())) {
  KernelLauncher(request, 0).add_buffer(words_);
  constexpr std::array<u32, ir::ReportLog::kCountWords> kZeros{};
  state_of(client).device->write(request.buffers.span().back(), std::as_bytes(std::span(kZeros)));
}

std::vector<u32> Reports::records(const ir::ReportLog::Section& section, u32 count) const {
  return client_->download(words_.slice(
      section.first_word, section.first_word + (std::min(count, section.capacity) * section.record_words)));
}

void Reports::deliver() const {
  const std::vector<u32> counts = client_->download(words_.slice(0, ir::ReportLog::kCountWords));
  const ir::ReportLog::Section& prints = log_->section(ir::Op::print);
  const ir::ReportLog::Section& failures = log_->section(ir::Op::fail);
  if (const u32 count = counts[prints.count_word]; count > 0) {
    const std::string text = log_->printed(count, records(prints, count));
    if (const auto& print = state_of(*client_).print) {
      print(text);
    } else {
      std::fwrite(text.data(), 1, text.size(), stdout);
      std::fflush(stdout);
    }
  }
  if (const u32 count = counts[failures.count_word]; count > 0) log_->throw_failure(count, records(failures, count));
}

}  // namespace kiln::runtime
