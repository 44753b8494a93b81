#include "ir/report_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "ir/message.hpp"

namespace kiln::ir {
namespace {

constexpr std::uint32_t kPrintWords = 1 << 20;
constexpr std::uint32_t kFailureWords = 1 << 12;
constexpr std::uint32_t kPlaceWords = 5;

std::uint32_t words_per_lane(Type type) { return type.width() == 64 ? 2 : 1; }

}  // namespace

ReportLog::ReportLog(const Function& function) : header_(static_cast<const Header&>(function)) {
  auto& [prints, failures] = sections_;
  walk(function, [&](Id, const Node& node) {
    if (info(node.op).effect != Effect::reports) return;
    Site& site = sites_.emplace_back(Site{node.location, node.immediate});
    std::uint32_t words = kPlaceWords;
    for (const Id value : node.operands) {
      site.types.push_back(function[value].type);
      words += function[value].type.lanes * words_per_lane(function[value].type);
    }
    Section& own = node.op == Op::fail ? failures : prints;
    own.record_words = std::max(own.record_words, words);
    own.capacity = std::max((node.op == Op::fail ? kFailureWords : kPrintWords) / own.record_words, 1U);
  });
  prints.first_word = kCountWords;
  failures.first_word = prints.first_word + (prints.capacity * prints.record_words);
}

std::uint32_t ReportLog::words() const {
  const Section& last = sections_.back();
  return last.first_word + (last.capacity * last.record_words);
}

std::vector<ReportLog::Record> ReportLog::in_order(Op op, std::span<const std::uint32_t> records) const {
  const std::uint32_t size = section(op).record_words;
  std::vector<Record> sorted;
  for (; !records.empty(); records = records.subspan(size)) sorted.push_back(records.first(size));
  std::ranges::stable_sort(sorted, {},
                           [](Record record) { return std::tuple(record[3], record[2], record[1], record[4]); });
  return sorted;
}

std::string ReportLog::position(Record record) const {
  return fmt::format("unit {} of cube ({}, {}, {})", record[4], record[1], record[2], record[3]);
}

std::string ReportLog::message(Record record) const {
  const Site& site = sites_.at(record[0]);
  std::vector<Bits> lanes;
  auto word = record.begin() + kPlaceWords;
  for (const Type type : site.types) {
    for (std::uint32_t lane = 0; lane < type.lanes; ++lane, word += words_per_lane(type))
      lanes.push_back(type.width() == 64 ? word[0] | (Bits{word[1]} << 32) : word[0]);
  }
  return format_message(header_.messages[site.message], site.types, lanes);
}

std::string ReportLog::printed(std::uint32_t count, std::span<const std::uint32_t> records) const {
  std::string text;
  for (const Record record : in_order(Op::print, records)) {
    text += fmt::format("{}: {}: {}\n", describe(header_, sites_.at(record[0]).location), position(record),
                        message(record));
  }
  if (const std::uint32_t kept = section(Op::print).capacity; count > kept) {
    text += fmt::format("kernel \"{}\" printed {} more lines than the {} that a launch can hold\n", header_.name,
                        count - kept, kept);
  }
  return text;
}

void ReportLog::throw_failure(std::uint32_t count, std::span<const std::uint32_t> records) const {
  const Record first = in_order(Op::fail, records).front();
  const std::string text = message(first);
  fail(header_, sites_.at(first[0]).location,
       fmt::format("an assertion failed in {}{}{}{}", position(first), text.empty() ? "" : ": ", text,
                   count > 1 ? fmt::format(" ({} failures in all)", count) : ""));
}

}  // namespace kiln::ir
