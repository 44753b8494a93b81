#include "measure/baseline.hpp"

#include <kiln/runtime/files.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace kiln::tools {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "kiln bench";
constexpr int kVersion = 1;
constexpr u64 kMaxBytes = u64{16} << 20;

// With this many, the middle halves of the two sets of samples are far apart.
constexpr double kSpreadsOfNoise = 2;

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

Json work_of(const BenchResult& result) {
  if (!result.work) return nullptr;
  return {{"flops", result.work->flops},
          {"bytes", result.work->bytes},
          {"estimated", result.is_estimate},
          {"flops_per_second", result.rate(result.work->flops)},
          {"bytes_per_second", result.rate(result.work->bytes)},
          {"bound", result.is_bound_by_memory() ? "memory" : "arithmetic"},
          {"share_of_limit", std::max(result.share_of_memory(), result.share_of_arithmetic())}};
}

Json comparison_of(const std::optional<Comparison>& comparison) {
  if (!comparison) return nullptr;
  return {{"median_seconds", comparison->before.count()},
          {"ratio", comparison->ratio},
          {"allowance", comparison->allowance},
          {"verdict", comparison->word()}};
}

Json entry_of(const BenchResult& result) {
  return {{"kernel", result.kernel},
          {"id", result.id},
          {"file", result.file},
          {"device", result.device},
          {"hardware", result.hardware},
          {"buffer_bytes", result.buffer_bytes},
          {"cold", result.cold},
          {"reset", result.is_reset},
          {"median_seconds", result.time.median.count()},
          {"spread_seconds", result.time.spread.count()},
          {"least_seconds", result.time.least.count()},
          {"compile_seconds", result.time.compile.count()},
          {"samples", result.time.samples.size()},
          {"batch", result.time.batch},
          {"work", work_of(result)},
          {"limits",
           {{"type", to_string(ir::Type{result.limits.scalar})},
            {"flops_per_second", result.limits.arithmetic},
            {"bytes_per_second", result.limits.streaming},
            {"main_memory_bytes_per_second", result.limits.main_memory}}},
          {"baseline", comparison_of(result.comparison)}};
}

// Without the library's number for it.
std::string_view cause_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1);
}

}  // namespace

std::string json_of(std::span<const BenchResult> results) {
  Json entries = Json::array();
  for (const BenchResult& result : results) entries.push_back(entry_of(result));
  return text_of({{"format", kFormat}, {"version", kVersion}, {"results", std::move(entries)}}) + '\n';
}

Baseline::Baseline(const std::filesystem::path& path) {
  const auto refuse = [&](std::string_view why) { throw Error(fmt::format("{}: {}", path.string(), why)); };
  // Copying a value recurses.
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 16) refuse("this is not a baseline: it nests too deeply");
    return true;
  };
  try {
    const Json json = Json::parse(runtime::read_file(path, kMaxBytes), limit_depth);
    if (!json.contains("format") || json["format"] != std::string(kFormat))
      refuse("this is not a baseline; `kiln bench --save` writes one");
    if (const Json& version = json.at("version"); version != kVersion)
      refuse(fmt::format("the baseline has version {}, and this kiln reads version {}", text_of(version), kVersion));
    for (const Json& entry : json.at("results")) {
      entries_.push_back(
          {{entry.at("kernel"), entry.at("id"), entry.at("device"), entry.at("buffer_bytes"), entry.at("cold")},
           entry.at("hardware"),
           Seconds(entry.at("median_seconds").get<double>()),
           Seconds(entry.at("spread_seconds").get<double>())});
      if (entries_.back().median <= Seconds::zero() || entries_.back().spread < Seconds::zero())
        refuse(fmt::format("result {} has a median that is not above 0, or a spread below it", entries_.size()));
    }
  } catch (const Json::exception& error) {
    refuse(fmt::format("cannot read the baseline: {}", cause_of(error)));
  }
}

// A kernel that has been edited has another id, and is known by its name if that leaves no doubt.
const Baseline::Entry* Baseline::find(const Case& wanted) const {
  const std::string kernel = Json::parse(text_of(wanted.kernel));  // As it would have been saved.
  std::vector<const Entry*> alike;
  for (const Entry& entry : entries_) {
    if (entry.kernel != kernel || entry.device != wanted.device || entry.buffer_bytes != wanted.buffer_bytes ||
        entry.cold != wanted.cold) {
      continue;
    }
    if (entry.id == wanted.id) return &entry;
    alike.push_back(&entry);
  }
  return alike.size() == 1 ? alike[0] : nullptr;
}

std::optional<Comparison> Baseline::compare(const BenchResult& result, double threshold) const {
  using Verdict = Comparison::Verdict;
  const Entry* before = find(result);
  if (before == nullptr) return {};
  const double ratio = result.time.median / before->median;
  const double noise = (before->spread / before->median) + result.rate(result.time.spread.count());
  const double allowance = std::max(threshold, kSpreadsOfNoise * noise);
  const Verdict verdict = ratio > 1 + allowance         ? Verdict::slower
                          : ratio * (1 + allowance) < 1 ? Verdict::faster
                                                        : Verdict::same;
  return Comparison{before->median, ratio, allowance, verdict,
                    before->hardware == result.hardware ? "" : before->hardware};
}

}  // namespace kiln::tools
