#include "tools/measure/baseline.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "support/files.hpp"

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
          {"plane_dim", result.plane_dim},
          {"grid", result.grid},
          {"scalars", result.scalars},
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

// What must be equal in one round of matching, as it would have been saved.
std::string key_of(const Case& each, bool with_id, bool with_file) {
  return text_of(Json::array({each.kernel, each.device, each.grid, each.scalars, each.buffer_bytes, each.cold,
                              with_id ? each.id : "", with_file ? each.file : ""}));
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
    const Json json = Json::parse(support::read_file(path, kMaxBytes), limit_depth);
    if (!json.contains("format") || json["format"] != std::string(kFormat))
      refuse("this is not a baseline; `kiln bench --save` writes one");
    if (const Json& version = json.at("version"); version != kVersion)
      refuse(fmt::format("the baseline has version {}, and this kiln reads version {}", text_of(version), kVersion));
    for (const Json& entry : json.at("results")) {
      entries_.push_back(
          {{entry.at("kernel"), entry.at("id"), entry.at("file"), entry.at("device"),
            entry.at("grid").get<std::array<u32, 3>>(), entry.at("scalars").get<std::vector<std::string>>(),
            entry.at("buffer_bytes"), entry.at("cold")},
           {entry.at("hardware"), Seconds(entry.at("median_seconds").get<double>()),
            Seconds(entry.at("spread_seconds").get<double>())}});
      const SavedTime& time = entries_.back().time;
      if (time.median <= Seconds::zero() || time.spread < Seconds::zero())
        refuse(fmt::format("result {} has a median that is not above 0, or a spread below it", entries_.size()));
    }
  } catch (const Json::exception& error) {
    refuse(fmt::format("cannot read the baseline: {}", cause_of(error)));
  }
}

// The surest pairs are made first. A file may have moved, and a kernel that has been edited has another id, so later
// rounds do without those where that leaves no doubt.
void Baseline::match(std::span<BenchResult> results) const {
  std::set<const Entry*> taken;
  for (const auto& [with_id, with_file] : {std::pair(true, true), {true, false}, {false, true}, {false, false}}) {
    std::map<std::string, std::pair<std::vector<const Entry*>, std::vector<BenchResult*>>> groups;
    for (const Entry& entry : entries_) {
      if (!taken.contains(&entry)) groups[key_of(entry, with_id, with_file)].first.push_back(&entry);
    }
    for (BenchResult& result : results) {
      if (!result.before) groups[key_of(result, with_id, with_file)].second.push_back(&result);
    }
    for (const auto& [key, group] : groups) {
      const auto& [saved, wanted] = group;
      if (!(with_id && with_file) && (saved.size() != 1 || wanted.size() != 1)) continue;
      for (std::size_t index = 0; index < std::min(saved.size(), wanted.size()); ++index) {
        wanted[index]->before = saved[index]->time;
        taken.insert(saved[index]);
      }
    }
  }
}

std::optional<Comparison> compare_with_before(const BenchResult& result, double threshold) {
  using Verdict = Comparison::Verdict;
  const std::optional<SavedTime>& before = result.before;
  if (!before) return {};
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
