#include "tools/package/export.hpp"

#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "ir/limits.hpp"
#include "ir/pipeline.hpp"
#include "ir/rewriter.hpp"
#include "support/files.hpp"
#include "tools/commands.hpp"
#include "tools/package/subcommands.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

// Python has only f64, and the kernel's own cast rounds it as a launch would.
ir::Function with_python_floats(ir::Function function) {
  for (ir::Resource& resource : function.resources) {
    if (resource.space == ir::Space::scalar && resource.type.is_small_float()) resource.type = ir::kF64;
  }
  return replace_nodes(function, [](ir::Builder& out, const ir::Node& node) {
    if (node.op != ir::Op::read || !node.type.is_small_float()) return ir::Id::none;
    return out.cast(out.query(ir::Op::read, node.resource(), ir::kF64), node.type.scalar);
  });
}

std::vector<ir::Function> read_kernels(const std::vector<fs::path>& paths) {
  std::vector<ir::Function> kernels;
  for (const fs::path& path : paths) {
    ir::Function kernel = ir::prepare(ir::parse(support::read_file(path, ir::kMaxTextBytes), path.string()));
    walk(kernel, [&](ir::Id, const ir::Node& node) {
      if (info(node.op).effect == ir::Effect::reports)
        fail(kernel, node.location, "`print` and `assert_` need kiln's runtime, so a package cannot have them");
    });
    kernel.name = exported_name(kernel.name);
    if (const auto twin = std::ranges::find(kernels, kernel.name, &ir::Function::name); twin != kernels.end()) {
      // KILN_DUMP writes a kernel again for a launch whose buffers overlap or are out of line.
      if (ir::print(*twin) == ir::print(kernel)) continue;
      fail(kernel, {}, fmt::format("the kernel of {} has that name too: change one's `kernel` line", twin->text_path));
    }
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

std::string package_name(const PackageExportOptions& options, const ir::Function& first) {
  std::string name = options.name;
  if (name.empty()) {
    const fs::path folder = absolute(options.folder / "").lexically_normal().parent_path().filename();
    for (const std::string& candidate : {folder.string(), first.name, std::string("exported-kernels")}) {
      name = candidate;
      for (char& c : name) c = c == '_' ? '-' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
      // `kernels` is what loads it.
      if (package::detail::is_package_name(name) && name != "kernels") break;
    }
  }
  if (!package::detail::is_package_name(name))
    throw UsageError("--name takes lower-case letters, digits and hyphens, from a letter to a letter or a digit");
  return name;
}

void write_all(const Files& files, const PackageExportOptions& options) {
  for (const auto& [name, contents] : files) {
    const fs::path path = options.folder / name;
    if (std::error_code missing; !options.force && exists(symlink_status(path, missing)))
      throw Error(fmt::format("{} exists, so nothing was written. --force replaces it", path.string()));
  }
  std::vector<support::FileContents> all;
  for (const auto& [name, contents] : files) {
    const fs::path path = options.folder / name;
    std::error_code failure;
    create_directories(path.parent_path(), failure);
    if (failure) throw Error(fmt::format("{}: cannot create: {}", path.parent_path().string(), failure.message()));
    all.push_back({path, contents});
  }
  support::write_files(all);
}

}  // namespace

void run_package_export(const PackageExportOptions& options) {
  std::vector<ir::Function> kernels = read_kernels(options.kernels);
  package::Manifest manifest{.general = {.name = package_name(options, kernels.front()),
                                         .version = 1,
                                         .license = options.license,
                                         .edition = package::detail::kLatestEdition}};
  Files files;
  // The bindings check each number against the type that the user declared, so they come before that type is widened.
  manifest.framework = export_bindings(kernels, manifest.general.name, files);
  for (ir::Function& kernel : kernels) kernel = with_python_floats(std::move(kernel));
  const auto add = [&](Backend backend, const auto& export_for) {
    const std::string name(to_string(backend));
    if (!options.backends.empty() && std::ranges::count(options.backends, name) == 0) return;
    try {
      manifest.kernels.emplace(name, export_for(kernels, files));
    } catch (const Error& error) {
      throw Error(fmt::format("{}\n--backend can leave {} out", error.what(), name));
    }
    manifest.general.backends.push_back(backend);
  };
  add(Backend::cpu, export_for_cpu);
  add(Backend::cuda, export_for_cuda);
  add(Backend::rocm, export_for_rocm);
  files["build.toml"] = manifest.to_toml();
  write_all(files, options);
  support::write_standard_output(
      fmt::format("wrote the package {} to {}\n", manifest.general.name, options.folder.string()));
}

}  // namespace kiln::tools
