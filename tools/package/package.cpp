#include "tools/package/package.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/files.hpp"

namespace kiln::tools {

namespace fs = std::filesystem;

Package Package::load(const fs::path& path) {
  std::error_code unreadable;
  const fs::path file = is_directory(path, unreadable) ? path / "build.toml" : path;
  return {parse(support::read_file(file, package::detail::kMaxManifestBytes), file.string()),
          canonical(absolute(file).parent_path())};
}

std::string Package::python_name_of(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<Component> Package::components(std::optional<Backend> backend) const {
  std::vector<Component> all;
  const auto add = [&](std::string key, const std::optional<Strings>& src, const std::optional<Strings>& include,
                       const std::optional<Strings>& flags, const package::Kernel* kernel) {
    all.push_back(
        {std::move(key), src.value_or(Strings{}), include.value_or(Strings{}), flags.value_or(Strings{}), kernel});
  };
  if (const auto* torch = get_if<package::Torch>(&manifest.framework))
    add("torch", torch->src, torch->include, torch->cxx_flags, nullptr);
  if (const auto* ffi = get_if<package::TvmFfi>(&manifest.framework))
    add("tvm-ffi", ffi->src, ffi->include, ffi->cxx_flags, nullptr);
  for (const auto& [name, kernel] : manifest.kernels) {
    if (!backend || kernel.backend() == backend)
      add("kernel." + name, kernel.src(), kernel.include(), kernel.cxx_flags(), &kernel);
  }
  return all;
}

bool Package::is_noarch() const {
  return holds_alternative<package::TorchNoarch>(manifest.framework) ||
         holds_alternative<package::MlxNoarch>(manifest.framework);
}

fs::path Package::path_of(const std::string& listed) const {
  const fs::path normal = (root / listed).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

fs::path Package::python_folder() const {
  const char* folder = holds_alternative<package::TvmFfi>(manifest.framework)      ? "tvm-ffi-ext"
                       : holds_alternative<package::MlxNoarch>(manifest.framework) ? "mlx-ext"
                                                                                   : "torch-ext";
  return root / folder / python_name();
}

bool is_within(const fs::path& folder, const fs::path& inner) {
  const fs::path real = canonical(inner);
  return std::ranges::mismatch(folder, real).in1 == folder.end();
}

Strings Package::faulty_paths(std::optional<Backend> backend) const {
  Strings problems;
  const auto check = [&](const std::string& key, const Strings& paths, std::optional<fs::file_type> wanted) {
    const std::string_view kind = !wanted ? "path" : wanted == fs::file_type::directory ? "folder" : "file";
    for (std::size_t index = 0; index < paths.size(); ++index) {
      std::error_code why;
      const fs::file_type found = status(path_of(paths[index]), why).type();
      const std::string problem = found == fs::file_type::not_found         ? "is missing"
                                  : why                                     ? "cannot be read: " + why.message()
                                  : wanted && found != wanted               ? fmt::format("is no {}", kind)
                                  : !is_within(root, path_of(paths[index])) ? "leaves the package through a link"
                                                                            : "";
      if (!problem.empty())
        problems.push_back(fmt::format("{}: the {} {:?} {}", place_of(fmt::format("{}[{}]", key, index)), kind,
                                       paths[index], problem));
    }
  };
  for (const Component& component : components(backend)) {
    check(component.key + ".src", component.src, fs::file_type::regular);
    check(component.key + ".include", component.include, fs::file_type::directory);
  }
  for (const auto& [name, kernel] : manifest.rust_kernels) {
    if (backend && kernel.backend() != backend) continue;
    check(fmt::format("kernel.{}.cargo-manifest", name), {kernel.cargo_manifest()}, fs::file_type::regular);
    check(fmt::format("kernel.{}.src", name), kernel.src(), std::nullopt);  // A crate may list whole folders.
  }
  return problems;
}

void refuse_for(const Strings& problems) {
  if (!problems.empty()) throw Error(fmt::format("{}", fmt::join(problems, "\n")));
}

std::optional<package::Version> stable_abi_of(const package::Manifest& manifest, Backend backend) {
  const auto* torch = get_if<package::Torch>(&manifest.framework);
  if (torch == nullptr || !torch->stable_abi) return {};
  if (const auto* for_all = get_if<package::Version>(&*torch->stable_abi)) return *for_all;
  const auto& versions = get<1>(*torch->stable_abi);
  return versions.contains(backend) ? std::optional(versions.at(backend)) : std::nullopt;
}

}  // namespace kiln::tools
