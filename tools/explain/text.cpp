#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "tools/explain/explanation.hpp"
#include "tools/printable.hpp"

namespace kiln::tools {
namespace {

std::string heading_of(const codegen::Remark& remark, const std::vector<SourceFile>& sources) {
  if (remark.line == 0) return "At no known line:";
  const SourceFile& file = sources[remark.file];
  std::string source = file.lines.at(remark.line);
  std::ranges::replace(source, '\t', ' ');
  source.erase(0, source.find_first_not_of(' '));
  return printable(fmt::format("{}:{}:{}{}", file.path, remark.line, source.empty() ? "" : " ", source));
}

std::string remarks_of(const Explanation& explanation) {
  std::map<codegen::Remark, std::vector<std::string_view>> targets;
  for (const auto& [target, transcript] : explanation.outcomes) {
    for (const codegen::Remark& remark : transcript.remarks) targets[remark].push_back(target);
  }
  std::string text = targets.empty() ? "\nNo remarks.\n" : "";
  std::string last_heading;
  for (const auto& [remark, names] : targets) {
    const std::string heading = heading_of(remark, explanation.sources);
    if (std::exchange(last_heading, heading) != heading) text += fmt::format("\n{}\n", heading);
    text += fmt::format("  {}: {}", remark.kind_name(), printable(remark.text));
    text += explanation.outcomes.size() == 1 ? "\n" : fmt::format(" [{}]\n", fmt::join(names, ", "));
  }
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

std::string to_text(const Explanation& explanation) {
  std::string text = fmt::format("kernel {:?}: {}\n", explanation.name, explanation.setting);
  for (const SourceFile& file : explanation.sources) {
    if (!file.problem.empty()) text += printable(file.problem) + '\n';
  }
  text += remarks_of(explanation);
  for (const Explanation::Outcome& outcome : explanation.outcomes) text += resources_of(outcome);
  return text;
}

}  // namespace kiln::tools
