#include "runtime/launch/reports.hpp"

#include <kiln/support/float_mode.hpp>

#include <algorithm>

#include "ir/passes/expand_reports.hpp"

namespace kiln::runtime {

std::shared_ptr<const ir::ReportLog> report_log_of(const ir::Function& function) {
  return has_reports(function) ? std::make_shared<const ir::ReportLog>(function) : nullptr;
}

void Reports::deliver(const Reader& read, const Printer& print) const {
  const auto fetch = [&](u32 first, u32 count) {
    std::vector<u32> part(count);
    read(slice(words, first, first + count).memory, std::as_writable_bytes(std::span(part)));
    return part;
  };
  const auto records = [&](const ir::ReportLog::Section& section, u32 count) {
    return fetch(section.first_word, std::min(count, section.capacity) * section.record_words);
  };
  const std::vector<u32> totals = fetch(0, ir::ReportLog::kCountWords);
  const ir::ReportLog::Section& prints = log->section(ir::Op::print);
  const ir::ReportLog::Section& failures = log->section(ir::Op::fail);
  if (const u32 count = totals[prints.count_word]; count > 0) {
    support::DefaultFloatMode mode;
    const std::string text = log->printed(count, records(prints, count));
    mode.suspended([&] { support::calling_user([&] { print(text); }); });
  }
  if (const u32 count = totals[failures.count_word]; count > 0) {
    const support::DefaultFloatMode mode;
    log->throw_failure(count, records(failures, count));
  }
}

}  // namespace kiln::runtime
