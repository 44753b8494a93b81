#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "support/quantities.hpp"
#include "tools/measure/result.hpp"
#include "tools/printable.hpp"

namespace kiln::tools {
namespace {

using support::amount_text;
using support::duration_text;

constexpr std::string_view kRow = "  {:<{}} {:>9} {:>7} {:>9} {:>10} {:>12}  {:<21} {}";

std::string trimmed(std::string line) { return line.erase(line.find_last_not_of(' ') + 1) + '\n'; }

std::string heading_of(std::span<const BenchResult> results) {
  const BenchResult& first = results.front();
  std::set<std::string> peaks;
  for (const BenchResult& result : results)
    peaks.insert(fmt::format("{} in {}", amount_text(result.limits.arithmetic, "FLOP/s"),
                             to_string(ir::Type{result.limits.scalar})));
  return fmt::format("{}: {}\n  limits: {}, {} from main memory\n", first.device, first.hardware,
                     fmt::join(peaks, ", "), amount_text(first.limits.main_memory, "B/s"));
}

std::string limit_of(const BenchResult& result) {
  if (!result.work || result.work->bytes + result.work->flops == 0) return "-";
  return result.is_bound_by_memory() ? fmt::format("{:3.0f}% of {}", 100 * result.share_of_memory(),
                                                   amount_text(result.limits.streaming, "B/s"))
                                     : fmt::format("{:3.0f}% of {}", 100 * result.share_of_arithmetic(),
                                                   amount_text(result.limits.arithmetic, "FLOP/s"));
}

std::string change_of(const BenchResult& result) {
  if (!result.comparison) return "not there";
  const Comparison& change = *result.comparison;
  return fmt::format("{}: {:+.1f}%, allowing {:.1f}%", change.word(), 100 * (change.ratio - 1), 100 * change.allowance);
}

std::string row_of(const BenchResult& result, std::size_t width, bool has_baseline) {
  const auto rate = [&](double ir::Work::* amount, std::string_view unit) {
    return result.work && *result.work.*amount != 0 ? amount_text(result.rate(*result.work.*amount), unit) : "-";
  };
  return trimmed(fmt::format(kRow, result.label, width, duration_text(result.time.median),
                             fmt::format("±{:.1f}%", 100 * result.rate(result.time.spread.count())),
                             duration_text(result.time.compile), rate(&ir::Work::bytes, "B/s"),
                             rate(&ir::Work::flops, "FLOP/s"), limit_of(result),
                             has_baseline ? change_of(result) : ""));
}

std::string notes_of(const BenchResult& result) {
  std::string text;
  const auto note = [&](std::string_view what) { text += fmt::format("  {}: {}\n", result.label, printable(what)); };
  if (!result.work) note("its work is not counted: " + result.why_uncounted);
  if (!result.note_on_planes.empty()) note(result.note_on_planes);
  if (result.is_reset) note("its buffers were restored before each launch");
  if (result.comparison && !result.comparison->other_hardware.empty())
    note(fmt::format("its baseline is from {:?}", result.comparison->other_hardware));
  return text;
}

}  // namespace

std::string table_of(std::span<const BenchResult> results, bool has_baseline) {
  constexpr std::size_t kMaxWidth = 40;
  std::size_t width = 6;
  for (const BenchResult& result : results) width = std::clamp(result.label.size(), width, kMaxWidth);
  std::string text;
  while (!results.empty()) {
    const auto is_other = [&](const BenchResult& result) { return result.device != results.front().device; };
    const std::span<const BenchResult> group(results.begin(), std::ranges::find_if(results, is_other));
    if (!text.empty()) text += '\n';
    text += heading_of(group);
    text += trimmed(fmt::format(kRow, "kernel", width, "median", "spread", "compile", "memory", "arithmetic",
                                "nearest limit", has_baseline ? "baseline" : ""));
    for (const BenchResult& result : group) text += row_of(result, width, has_baseline);
    for (const BenchResult& result : group) text += notes_of(result);
    results = results.subspan(group.size());
  }
  return text;
}

}  // namespace kiln::tools
