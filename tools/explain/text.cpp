#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "tools/explain/explanation.hpp"
#include "tools/printable.hpp"

namespace kiln::tools {
namespace {

std::string heading_of(codegen::LineId place, const std::vector<SourceFile>& sources) {
  if (place.line == 0) return "At no known line:";
  const SourceFile& file = sources[place.file];
  std::string source = file.lines.at(place.line);
  std::ranges::replace(source, '\t', ' ');
  source.erase(0, source.find_first_not_of(' '));
  return printable(fmt::format("{}:{}:{}{}", file.path, place.line, source.empty() ? "" : " ", source));
}

std::string percent(double share) { return share < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * share); }

using Outcomes = std::vector<const Explanation::Outcome*>;

// A line as several targets rank it. It has the largest of their shares.
struct MergedLine {
  const codegen::RankedLine* worst = nullptr;
  std::vector<const codegen::Remark*> order;
  std::map<codegen::Remark, std::vector<std::string_view>> targets;
};

std::vector<MergedLine> merge_lines(const Outcomes& outcomes) {
  std::map<codegen::LineId, MergedLine> by_line;
  for (const Explanation::Outcome* outcome : outcomes) {
    for (const codegen::RankedLine& line : outcome->ranking.lines) {
      MergedLine& merged = by_line[line.line];
      if (merged.worst == nullptr || line.share > merged.worst->share) merged.worst = &line;
      for (const codegen::Remark& remark : line.remarks) {
        if (!merged.targets.contains(remark)) merged.order.push_back(&remark);
        merged.targets[remark].push_back(outcome->target);
      }
    }
  }
  std::vector<MergedLine> lines;
  for (auto& [line, merged] : by_line) lines.push_back(std::move(merged));
  std::ranges::stable_sort(lines, std::greater(), [](const MergedLine& line) { return line.worst->share; });
  return lines;
}

// The outcomes are all ranked in the same way.
std::string remarks_of(const Outcomes& outcomes, const std::vector<SourceFile>& sources) {
  if (outcomes.empty()) return "";
  std::vector<std::string_view> names;
  bool has_dropped = false;
  for (const Explanation::Outcome* outcome : outcomes) {
    names.push_back(outcome->target);
    has_dropped |= outcome->ranking.dropped != 0;
  }
  const Explanation::Outcome& first = *outcomes.front();
  std::string text = fmt::format("\nRemarks for {}, {}\n", fmt::join(names, ", "), printable(first.describe_ranking()));
  const std::vector<MergedLine> lines = merge_lines(outcomes);
  for (const MergedLine& line : lines) {
    text += fmt::format("\n{}\n  {}\n", heading_of(line.worst->line, sources),
                        describe_share(*line.worst, first.profile.total != 0));
    for (const codegen::Remark* remark : line.order) {
      text += fmt::format("  {}: {}", remark->kind_name(), printable(remark->text));
      text += outcomes.size() == 1 ? "\n" : fmt::format(" [{}]\n", fmt::join(line.targets.at(*remark), ", "));
    }
  }
  if (lines.empty()) text += "\nNo remarks.\n";
  if (has_dropped) text += fmt::format("{}--all shows the remarks that cost less.\n", lines.empty() ? "" : "\n");
  return text;
}

std::string resources_of(const Explanation::Outcome& outcome) {
  const codegen::Transcript& transcript = outcome.transcript;
  std::string text = fmt::format("\n{}", outcome.target);
  if (!transcript.resources.empty())
    text += fmt::format(" for {}, by {}", transcript.processor, transcript.resources_by);
  text += '\n';
  for (const auto& [name, value] : transcript.resources) text += fmt::format("  {:<15}{}\n", name, value);
  for (const std::string& gap : transcript.gaps) text += fmt::format("  {}\n", printable(gap));
  return text;
}

}  // namespace

std::string Explanation::Outcome::describe_ranking() const {
  if (!why_unsampled.empty())
    return "ranked by estimated cost, since the launch could not be sampled: " + why_unsampled;
  if (profile.total == 0) return "ranked by estimated cost";
  const std::string launches = profile.launches == 0   ? "the start of a launch"
                               : profile.launches == 1 ? "1 launch"
                                                       : fmt::format("{} launches", profile.launches);
  return fmt::format("ranked by {} samples of {}", profile.total, launches);
}

std::string describe_share(const codegen::RankedLine& line, bool is_measured) {
  std::string text =
      fmt::format("{}{} of the time", is_measured || line.share < 0.005 ? "" : "about ", percent(line.share));
  if (line.inner_share >= 0.005)
    text += fmt::format(", with {} in the lines that it controls", percent(line.inner_share));
  return text;
}

std::string to_text(const Explanation& explanation) {
  std::string text = fmt::format("kernel {:?}: {}\n", explanation.name, explanation.setting);
  for (const SourceFile& file : explanation.sources) {
    if (!file.problem.empty()) text += printable(file.problem) + '\n';
  }
  // The GPUs mostly agree with each other, and seldom with the CPU.
  Outcomes cpu;
  Outcomes gpus;
  for (const Explanation::Outcome& outcome : explanation.outcomes)
    (outcome.target == "cpu" ? cpu : gpus).push_back(&outcome);
  text += remarks_of(cpu, explanation.sources) + remarks_of(gpus, explanation.sources);
  for (const Explanation::Outcome& outcome : explanation.outcomes) text += resources_of(outcome);
  return text;
}

}  // namespace kiln::tools
