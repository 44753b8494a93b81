#pragma once

#include <fmt/format.h>

#include "support/os/subprocess.hpp"
#include "tools/package/folders.hpp"
#include "tools/package/plan.hpp"

// Runs a plan.
namespace kiln::tools {

// Ninja gives a command to the shell, between whose single quotes only a quote means anything.
inline std::string for_shell(std::string_view argument) {
  std::string quoted = "'";
  for (const char c : argument) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

// Ninja has no escape for a bar, so a variable holds one.
inline std::string for_ninja(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '$' || c == ' ' || c == ':') escaped += '$';
    escaped += c == '|' ? "${bar}" : std::string(1, c);
  }
  return escaped;
}

inline std::string ninja_file(const Plan& plan) {
  std::string text =
      fmt::format("bar = |\nbuilddir = {}\n\nrule run\n  command = $line\n", for_ninja(plan.folder.string()));
  for (const Step& step : plan.steps) {
    text += fmt::format("\nbuild {}: run", for_ninja(step.output));
    for (const std::string& input : step.inputs) text += ' ' + for_ninja(input);
    text += fmt::format("\n  description = {}\n  line =", for_ninja(step.description));
    for (const std::string& argument : step.command) text += ' ' + for_ninja(for_shell(argument));
    text += '\n';
  }
  return text;
}

// The files after the colon, in the rule for Make that a compiler writes.
inline Strings prerequisites_in(std::string_view rule) {
  Strings files(1);
  for (std::size_t at = std::min(rule.find(": "), rule.size()) + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "\\:" || pair == "$$") {
      files.back() += rule[++at];
    } else if (pair != "\\\n" && pair[0] != ' ' && pair[0] != '\n') {
      files.back() += pair[0];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  std::erase(files, "");
  return files;
}

// Ninja could read that rule itself, but it cuts a path at a quote and the like, and then always builds.
inline bool has_newer_header(const std::filesystem::path& root, const std::filesystem::path& object) {
  const std::filesystem::path rule = object.string() + ".d";
  if (!exists(rule)) return true;
  const auto built = last_write_time(object);
  for (const std::string& header : prerequisites_in(support::read_file(rule, UINT32_MAX))) {
    std::error_code missing;
    if (last_write_time(root / header, missing) > built || missing) return true;
  }
  return false;
}

// Gives whether it succeeded.
inline bool run_ninja(const std::filesystem::path& root, const Plan& plan, const PackageBuildOptions& options) {
  const std::optional<std::filesystem::path> ninja = support::find_program("ninja");
  if (!ninja) throw Error("ninja was not found: install it, as Debian's ninja-build or from PyPI");
  Files files = plan.generated;
  files["build.ninja"] = ninja_file(plan);
  files["../.gitignore"] = "*\n";
  update_files(plan.folder, files);
  for (const Step& step : plan.steps) {
    const std::filesystem::path output = step.output;
    if (step.kind == Step::Kind::compile && exists(output) && has_newer_header(root, output)) remove(output);
  }
  Strings command{*ninja, "-C", root, "-f", plan.folder / "build.ninja"};
  if (options.jobs != 0) command.push_back(fmt::format("-j{}", options.jobs));
  if (options.verbose) command.emplace_back("-v");
  return support::run_program(command);
}

}  // namespace kiln::tools
