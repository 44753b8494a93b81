#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "explain/explanation.hpp"

namespace kiln::tools {
namespace {

// A name or a line of source must not steer the terminal.
std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += c == '\t' ? " " : byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown;
}

std::string heading_of(const codegen::Remark& remark, const std::vector<SourceFile>& sources) {
  if (remark.line == 0) return "At no known line:";
  const SourceFile& file = sources[remark.file];
  std::string_view source = file.lines.at(remark.line);
  source.remove_prefix(std::min(source.find_first_not_of(" \t"), source.size()));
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
