// `kiln package check`, `kiln package plan` and `kiln package build`.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

#include "support/files.hpp"
#include "tools/package/layout.hpp"
#include "tools/package/ninja.hpp"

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

}  // namespace

void run_package_check(const PackageCheckOptions& options) {
  const Package package = Package::load(options.package);
  if (!options.no_sources) refuse_for(package.faulty_paths());
  if (package.edition == 3 && !options.json && !options.toml)
    std::cerr << fmt::format("{} is of edition 3, which Hugging Face's builder refuses: --toml converts it\n",
                             package.path);
  const package::General& general = package.manifest.general;
  std::vector<std::string_view> backends;
  for (const Backend backend : general.backends) backends.push_back(to_string(backend));
  if (backends.empty()) backends = {"no back end"};
  support::write_standard_output(
      options.json   ? package.to_json()
      : options.toml ? package.to_toml()
                     : fmt::format("{} is valid: {}, for {}\n", package.path, general.name, fmt::join(backends, ", ")));
}

void run_package_plan(const PackageBuildOptions& options) {
  const Package package = Package::load(options.package);
  const Plan plan = make_plan(package, Environment(package, choose_backend(package, options.backend), options));
  for (const std::string& note : plan.notes) std::cerr << note << '\n';
  for (const std::string& obstacle : plan.obstacles) std::cerr << "a build would stop at this: " << obstacle << '\n';
  nlohmann::ordered_json commands = nlohmann::ordered_json::array();
  for (const Step& step : plan.steps) {
    if (step.kind != Step::Kind::compile) continue;
    commands.push_back(
        {{"directory", package.root}, {"file", step.inputs[0]}, {"arguments", step.command}, {"output", step.output}});
  }
  support::write_standard_output(commands.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

void run_package_build(const PackageBuildOptions& options) {
  const Package package = Package::load(options.package);
  const Backend backend = choose_backend(package, options.backend);
  const Environment environment(package, backend, options);
  const Plan plan = make_plan(package, environment);
  for (const std::string& note : plan.notes) std::cerr << note << '\n';
  refuse_for(plan.obstacles);

  Files files = variant_files(package, backend, plan);
  const fs::path variant = package.root / "build" / variant_name(package, environment);
  // What else is there gets moved away.
  if (is_symlink(variant))
    throw Error(fmt::format("{} is a link, and must be a folder of the package's own", variant.string()));
  if (!plan.steps.empty()) {
    if (!run_ninja(package.root, plan, options))
      throw Error(fmt::format("{}: the build for {} failed", package.path, options.backend));
    const fs::path library = plan.steps.back().output;
    files[library.filename()] = support::read_file(library, kMaxLibraryBytes);
  }
  replace_files(variant, files, plan.folder);
  support::write_standard_output(fmt::format("built {}\n", variant.string()));
}

}  // namespace kiln::tools
