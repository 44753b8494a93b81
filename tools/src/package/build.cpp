// `kiln package plan` and `kiln package build`.
#include <kiln/runtime/files.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

#include "package/layout.hpp"
#include "process.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxLibraryBytes = std::uint64_t{8} << 30;

Backend choose_backend(const Package& package, const std::string& name) {
  const std::vector<Backend>& listed = package.manifest.general.backends;
  const auto found = std::ranges::find(listed, name, [](Backend backend) { return to_string(backend); });
  if (found == listed.end())
    package.fail("general.backends", fmt::format("the package's backends do not include {}", name));
  if (*found > Backend::xpu && !holds_alternative<package::TorchNoarch>(package.manifest.framework))
    package.fail("general.backends", fmt::format("only a [torch-noarch] package can be built for {}", name));
  return *found;
}

// Ninja gives a command to the shell, between whose single quotes only a quote means anything.
std::string for_shell(std::string_view argument) {
  std::string quoted = "'";
  for (const char c : argument) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

// Ninja has no escape for a bar, so a variable holds one.
std::string for_ninja(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '$' || c == ' ' || c == ':') escaped += '$';
    escaped += c == '|' ? "${bar}" : std::string(1, c);
  }
  return escaped;
}

std::string ninja_file(const Plan& plan) {
  std::string text =
      fmt::format("bar = |\nbuilddir = {}\n\nrule run\n  command = $line\n", for_ninja(plan.folder.string()));
  for (const Step& step : plan.steps) {
    text += fmt::format("\nbuild {}: run", for_ninja(step.output));
    for (const std::string& input : step.inputs) text += ' ' + for_ninja(input);
    text += fmt::format("\n  description = {}\n  line =", for_ninja(step.description));
    for (const std::string& argument : step.command) text += ' ' + for_ninja(for_shell(argument));
    text += step.kind == Step::Kind::compile ? fmt::format("\n  deps = gcc\n  depfile = {}.d\n", for_ninja(step.output))
                                             : "\n";
  }
  return text;
}

// A file that is already right keeps its time, so that nothing is built again for it.
void update(const fs::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) {
    const fs::path path = folder / name;
    create_directories(path.parent_path());
    if (is_symlink(path)) remove(path);
    if (!is_regular_file(path) || file_size(path) != contents.size() ||
        runtime::read_file(path, contents.size()) != contents)
      runtime::write_file(path, contents);
  }
}

void remove_others(const fs::path& folder, const Files& files) {
  std::vector<fs::path> stale;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory() && !files.contains(entry.path().lexically_relative(folder))) stale.push_back(entry);
  }
  for (const fs::path& path : stale) remove(path);
}

void run_ninja(const Package& package, const Plan& plan, const PackageBuildOptions& options) {
  const std::optional<fs::path> ninja = find_program("ninja");
  if (!ninja) throw Error("ninja was not found: install it, as Debian's ninja-build or from PyPI");
  Files files = plan.generated;
  files["build.ninja"] = ninja_file(plan);
  files["../.gitignore"] = "*\n";
  update(plan.folder, files);
  Strings command{*ninja, "-C", package.root, "-f", plan.folder / "build.ninja"};
  if (options.jobs != 0) command.push_back(fmt::format("-j{}", options.jobs));
  if (options.verbose) command.emplace_back("-v");
  if (!run_program(command)) throw Error(fmt::format("{}: the build for {} failed", package.path, options.backend));
}

}  // namespace

void run_package_plan(const PackageBuildOptions& options) {
  const Package package = Package::load(options.package);
  const Plan plan =
      make_plan(package, Environment(package, choose_backend(package, options.backend), options), options.archs);
  for (const std::string& note : plan.notes) std::cerr << note << '\n';
  for (const std::string& obstacle : plan.obstacles) std::cerr << "a build would stop at this: " << obstacle << '\n';
  nlohmann::ordered_json commands = nlohmann::ordered_json::array();
  for (const Step& step : plan.steps) {
    if (step.kind != Step::Kind::compile) continue;
    commands.push_back(
        {{"directory", package.root}, {"file", step.inputs[0]}, {"arguments", step.command}, {"output", step.output}});
  }
  runtime::write_standard_output(commands.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

void run_package_build(const PackageBuildOptions& options) {
  const Package package = Package::load(options.package);
  const Backend backend = choose_backend(package, options.backend);
  package.check_paths(backend);
  const Environment environment(package, backend, options);
  const Plan plan = make_plan(package, environment, options.archs);
  for (const std::string& note : plan.notes) std::cerr << note << '\n';
  if (!plan.obstacles.empty()) throw Error(fmt::format("{}", fmt::join(plan.obstacles, "\n")));

  Files files = variant_files(package, backend, plan);
  const fs::path variant = package.root / "build" / variant_name(package, environment);
  // What else is there gets removed.
  if (is_symlink(variant))
    throw Error(fmt::format("{} is a link, and must be a folder of the package's own", variant.string()));
  if (!plan.steps.empty()) {
    run_ninja(package, plan, options);
    const fs::path library = plan.steps.back().output;
    files[library.filename()] = runtime::read_file(library, kMaxLibraryBytes);
  }
  update(variant, files);
  remove_others(variant, files);
  runtime::write_standard_output(fmt::format("built {}\n", variant.string()));
}

}  // namespace kiln::tools
