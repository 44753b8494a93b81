#include "tools/package/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <iterator>
#include <sstream>

#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/os/shared_library.hpp"
#include "support/os/subprocess.hpp"
#include "tools/commands.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;
using package::Dependency;
using package::Version;

// Importing torch would take seconds. The current folder is no part of the environment.
constexpr const char* kProbe = R"(
import sys
sys.path[:] = filter(None, sys.path)
import contextlib, importlib.metadata, importlib.util, json, sysconfig
found = {"include": sysconfig.get_paths()["include"], "prefix": sys.prefix}
for module, distribution in ("torch", "torch"), ("tvm_ffi", "apache-tvm-ffi"):
    spec = importlib.util.find_spec(module)
    if spec and spec.origin and spec.submodule_search_locations:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[module] = [spec.submodule_search_locations[0], importlib.metadata.version(distribution)]
print(json.dumps(found))
)";

// The numbers that follow a word, as in "release 13.0," or "2.9.1+cpu".
Version version_after(std::string_view text, std::string_view word) {
  const std::size_t at = text.find(word);
  if (at == std::string_view::npos) throw Error(fmt::format("there is no {:?} and version in {:?}", word, text));
  text.remove_prefix(at + word.size());
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return Version(text.substr(0, text.find_last_not_of('.') + 1));
}

struct Vendor {
  const char* compiler;
  std::string_view before_version;
  Strings folders;
  std::string_view advice;
};

Vendor vendor_of(Backend backend) {
  if (backend == Backend::cuda)
    return {"nvcc", "release ", codegen::cuda::toolkit_paths("bin"), "the CUDA toolkit, or set CUDA_HOME"};
  if (backend == Backend::rocm)
    return {"hipcc", "HIP version: ", codegen::hip::rocm_paths("bin"), "ROCm, or set ROCM_PATH"};
  if (backend == Backend::xpu) return {"icpx", "Compiler ", {}, "oneAPI's DPC++ compiler, and put it on the PATH"};
  return {"xcrun", "version ", {}, "Xcode, on macOS"};
}

// A build runs in the package's folder.
std::string from_anywhere(const std::string& program) {
  return program.find('/') == std::string::npos ? program : fs::absolute(program).string();
}

void find_compilers(Environment& found) {
  std::istringstream words(support::environment("CXX"));
  found.cxx.assign(std::istream_iterator<std::string>(words), {});
  if (const std::string whole = support::environment("CXX"); support::find_program(whole)) found.cxx = {whole};
  if (found.cxx.empty()) found.cxx = {"c++"};
  found.cxx[0] = from_anywhere(found.cxx[0]);
  if (!support::find_program(found.cxx[0]))
    found.missing.push_back(fmt::format("the C++ compiler {} was not found: install one, or set CXX", found.cxx[0]));
  if (found.backend == Backend::cpu) return;

  const Vendor vendor = vendor_of(found.backend);
  const std::optional<fs::path> compiler = support::find_program(vendor.compiler, vendor.folders);
  found.vendor_compiler = compiler.value_or(vendor.compiler);
  if (!compiler) {
    found.missing.push_back(fmt::format("{} was not found, which {} needs: install {}", vendor.compiler,
                                        to_string(found.backend), vendor.advice));
    return;
  }
  found.toolkit = canonical(*compiler).parent_path().parent_path();
  try {
    found.toolkit_version =
        version_after(support::capture_program({*compiler, "--version"}).output, vendor.before_version);
  } catch (const Error& error) {
    found.missing.push_back(fmt::format("{} does not say its version: {}", compiler->string(), error.what()));
  }
}

void probe_python(Environment& found, const std::string& chosen) {
  const std::string active = support::environment("VIRTUAL_ENV");
  found.python = from_anywhere(!chosen.empty() ? chosen : active.empty() ? "python3" : active + "/bin/python");
  if (!support::find_program(found.python)) return;
  const support::Finished run = support::capture_program({found.python, "-c", kProbe});
  // Warnings may come before it.
  const auto report =
      nlohmann::json::parse(run.output.substr(run.output.rfind('\n', run.output.size() - 2) + 1), nullptr, false);
  if (!run.succeeded || !report.is_object()) {
    found.missing.push_back(fmt::format("{} could not be asked for its packages:\n{}", found.python, run.output));
    return;
  }
  found.python_include = report.at("include");
  const auto package_of = [&](const char* name, const char* headers) -> std::optional<PythonPackage> {
    if (!report.contains(name)) return {};
    const fs::path folder = report[name][0].get<std::string>();
    // conda keeps a package's headers with the environment's.
    const fs::path home =
        exists(folder / "include" / headers) ? folder : fs::path(report.at("prefix").get<std::string>());
    return PythonPackage{folder, home / "include", version_after(report[name][1].get<std::string>(), "")};
  };
  found.torch = package_of("torch", "ATen");
  found.tvm_ffi = package_of("tvm_ffi", "tvm");
  if (!found.torch) return;
  if (const fs::path config = found.torch->folder / "share/cmake/Torch/TorchConfig.cmake"; exists(config))
    found.has_cxx11_abi = support::read_file(config, 1 << 20).find("_GLIBCXX_USE_CXX11_ABI=0") == std::string::npos;
}

std::map<Dependency, fs::path> given_dependencies(const Strings& options) {
  std::map<Dependency, fs::path> folders;
  const auto names = package::detail::names_of(Dependency{});
  for (const std::string& option : options) {
    const std::size_t equals = option.find('=');
    const auto name = std::ranges::find(names.subspan(1), option.substr(0, equals));
    if (equals == std::string::npos || name == names.end())
      throw UsageError(
          fmt::format("--dependency takes NAME=FOLDER, where NAME is one of {}", fmt::join(names.subspan(1), ", ")));
    const fs::path folder = option.substr(equals + 1);
    if (std::error_code unreadable; !is_directory(folder, unreadable))
      throw Error(fmt::format("--dependency {}: {:?} is not a folder", *name, folder.string()));
    folders[static_cast<Dependency>(name - names.begin())] = canonical(folder);
  }
  return folders;
}

void check_python_packages(const Package& package, Environment& found) {
  const auto lack = [&](const std::string& key, std::string_view name) {
    found.missing.push_back(
        fmt::format("{}: {} was not found by {}{} choose another Python with --python", package.place_of(key), name,
                    found.python, support::find_program(found.python) ? ": install it, or" : ", which is no program:"));
  };
  const package::Framework& framework = package.manifest.framework;
  if (holds_alternative<package::TvmFfi>(framework) && !found.tvm_ffi) lack("tvm-ffi", "apache-tvm-ffi");
  if (!holds_alternative<package::Torch>(framework)) return;
  if (!found.torch) lack("torch", "torch");
  if (!found.python_include.empty() && !exists(fs::path(found.python_include) / "Python.h"))
    found.missing.push_back(
        fmt::format("Python.h is not in {}: install Python's development files", found.python_include));
}

template <class Parse>
auto parse_option(std::string_view option, const Parse& parse) try {
  return parse();
} catch (const Error& error) {
  throw UsageError(fmt::format("{}: {}", option, error.what()));
}

void choose_architectures(Environment& found, const Strings& given) {
  if (given.empty()) {
    found.capabilities = package::detail::default_capabilities(found.toolkit_version);
    found.rocm_archs = package::detail::default_rocm_archs();
  }
  for (const std::string& arch : given) {
    if (found.backend == Backend::cuda) {
      found.capabilities.push_back(parse_option("--arch", [&] { return package::Capability::parse(arch); }));
    } else if (found.backend != Backend::rocm) {
      throw UsageError("--arch is for cuda and rocm");
    } else if (arch.starts_with("gfx")) {
      found.rocm_archs.push_back(arch);
    } else {
      throw UsageError(fmt::format(R"(--arch: {:?} is not a ROCm architecture, such as "gfx942")", arch));
    }
  }
}

// A greatest version of 2.12 admits 2.12.1.
void check_range(const Package& package, const std::string& key, const auto& table, std::string_view what,
                 const Version& found) {
  if (table.minver && found < *table.minver)
    package.fail(key + ".minver",
                 fmt::format("the package needs {} {} or later, not {}", what, table.minver->text(), found.text()));
  if (!table.maxver) return;
  const Version& most = *table.maxver;
  for (std::ptrdiff_t part = 0; part <= std::ranges::count(most.text(), '.') && found[part] >= most[part]; ++part) {
    if (found[part] > most[part])
      package.fail(key + ".maxver",
                   fmt::format("the package needs {} {} or earlier, not {}", what, most.text(), found.text()));
  }
}

void check_versions(const Package& package, const Environment& found) {
  if (const auto& cuda = package.manifest.general.cuda; cuda && found.backend == Backend::cuda)
    check_range(package, "general.cuda", *cuda, "CUDA", found.toolkit_version);
  const auto* torch = get_if<package::Torch>(&package.manifest.framework);
  if (torch == nullptr || !found.torch) return;
  const Version& version = found.torch->version;
  check_range(package, "torch", *torch, "torch", version);
  if (const auto abi = stable_abi_of(package.manifest, found.backend); abi && version < *abi)
    package.fail("torch.stable-abi", fmt::format("the stable ABI of {} needs that torch or a later one, not {}",
                                                 abi->text(), version.text()));
}

}  // namespace

Environment::Environment(const Package& package, Backend chosen, const PackageBuildOptions& options)
    : backend(chosen),
      toolkit_version(chosen == Backend::cuda ? "13.0" : "0"),
      dependencies(given_dependencies(options.dependencies)) {
  if (package.is_noarch()) return;
  find_compilers(*this);
  if (!options.cuda_version.empty())
    toolkit_version = parse_option("--cuda-version", [&] { return Version(options.cuda_version); });
  choose_architectures(*this, options.archs);
  probe_python(*this, options.python);
  check_python_packages(package, *this);
  check_versions(package, *this);
}

}  // namespace kiln::tools
