#include "tools/package/layout.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

#include "package_templates.hpp"
#include "support/files.hpp"
#include "support/os/process.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::uint64_t kMaxDataBytes = std::uint64_t{2} << 30;

std::string digits_of(const package::Version& version) { return fmt::format("{}{}", version[0], version[1]); }

std::string metadata_of(const package::Manifest& manifest, Backend backend, const Plan& plan) {
  const package::General& general = manifest.general;
  Json metadata{{"name", general.name},
                {"id", plan.ops_name},
                {"version", general.version.value_or(0)},
                {"license", general.license.value_or("unknown")},
                {"python-depends", Json::array()},
                {"backend", {{"type", to_string(backend)}}}};
  if (general.upstream) metadata["upstream"] = *general.upstream;
  if (general.source) metadata["source"] = *general.source;
  const auto add_needs = [&](const auto& table) {
    for (const std::string& name : table.python_depends.value_or(Strings{})) metadata["python-depends"].push_back(name);
    if constexpr (requires { table.kernel_depends; }) {
      for (const auto& [repo_id, version, revision] :
           table.kernel_depends.value_or(std::vector<package::KernelDependency>{}))
        metadata["kernel-depends"].push_back(version ? Json{{"repo-id", repo_id}, {"version", *version}}
                                                     : Json{{"repo-id", repo_id}, {"revision", *revision}});
    }
  };
  add_needs(general);
  if (backend == Backend::cuda && general.cuda) add_needs(*general.cuda);
  if (backend == Backend::xpu && general.xpu) add_needs(*general.xpu);
  if (backend == Backend::neuron && general.neuron) add_needs(*general.neuron);
  if (backend == Backend::tpu && general.tpu) add_needs(*general.tpu);

  Json& archs = metadata["backend"]["archs"];
  for (const std::string& arch : plan.archs) archs.push_back(arch);
  if (const auto* noarch = get_if<package::TorchNoarch>(&manifest.framework)) {
    if (backend == Backend::rocm && noarch->rocm_archs) archs = *noarch->rocm_archs;
    if (backend == Backend::cuda && noarch->cuda_capabilities) {
      for (const package::Capability& capability : *noarch->cuda_capabilities) archs.push_back(to_string(capability));
    }
  }
  if (archs.empty()) metadata["backend"].erase("archs");
  return metadata.dump(2) + '\n';
}

std::string ops_module(const package::Framework& framework, const Plan& plan) {
  if (holds_alternative<package::MlxNoarch>(framework)) {
    return fmt::format(R"(# Written by kiln package build.
_OPS_NAME = "{}"


def get_backend() -> str:
    return "metal"
)",
                       plan.ops_name);
  }
  const bool is_ffi = holds_alternative<package::TvmFfi>(framework);
  std::string loading;
  if (is_ffi) {
    loading = fmt::format(R"(from pathlib import Path

{}import tvm_ffi

ops = tvm_ffi.load_module(str(Path(__file__).with_name("{}"))))",
                          plan.links_torch ? "import torch  # Loads the libraries that this one needs.\n" : "",
                          fs::path(plan.steps.back().output).filename().string());
  } else {
    loading = "import torch\n\n";
    if (!plan.steps.empty()) loading += fmt::format("from . import {}  # Registers the operations.\n\n", plan.ops_name);
    loading += "ops = torch.ops." + plan.ops_name;
  }
  return fmt::format(R"(# Written by kiln package build.
{}


def {}add_op_namespace_prefix(op_name: str) -> str:
    return "{}::" + op_name
)",
                     loading, is_ffi ? "torch_" : "", plan.ops_name);
}

Files python_files(const Package& package) {
  const fs::path folder = package.python_folder();
  Strings extensions =
      std::visit([](const auto& table) { return table.pyext.value_or(Strings{"pyi"}); }, package.manifest.framework);
  extensions.emplace_back("py");
  Files files;
  if (!is_directory(folder)) return files;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    const std::string name = entry.path().filename();
    const bool is_copied = entry.is_regular_file() && std::ranges::any_of(extensions, [&](const std::string& end) {
                             return name.ends_with('.' + end);
                           });
    if (!is_copied && !entry.is_directory()) continue;
    if (!is_within(package.root, entry))
      throw Error(fmt::format("{} leaves the package through a link", entry.path().string()));
    if (is_copied) {
      files[entry.path().lexically_relative(folder)] = support::read_file(entry, kMaxDataBytes);
    } else if (entry.is_symlink() && is_within(canonical(entry), entry.path().parent_path())) {
      throw Error(fmt::format("{} is a link to a folder that holds it", entry.path().string()));
    }
  }
  return files;
}

}  // namespace

std::string variant_name(const Package& package, const Environment& environment) {
  const Backend backend = environment.backend;
  const package::Framework& framework = package.manifest.framework;
  if (holds_alternative<package::TorchNoarch>(framework))
    return fmt::format("torch-{}", backend == Backend::cann ? "npu" : to_string(backend));
  if (holds_alternative<package::MlxNoarch>(framework)) return fmt::format("mlx-{}", to_string(backend));

  std::string name;
  if (holds_alternative<package::TvmFfi>(framework)) {
    name = "tvm-ffi" + digits_of(environment.tvm_ffi.value().version);
  } else if (const auto abi = stable_abi_of(package.manifest, backend)) {
    name = "torch-stable-abi" + digits_of(*abi);
  } else {
    name = "torch" + digits_of(environment.torch.value().version);
    if (backend != Backend::metal) name += environment.has_cxx11_abi ? "-cxx11" : "-cxx98";
  }
  if (backend == Backend::metal) return name + "-metal-aarch64-darwin";
  return fmt::format("{}-{}{}-{}-linux", name, backend == Backend::cuda ? "cu" : to_string(backend),
                     backend == Backend::cpu ? "" : digits_of(environment.toolkit_version), support::machine_name());
}

Files variant_files(const Package& package, Backend backend, const Plan& plan) {
  Files files = python_files(package);
  files.try_emplace("__init__.py", "from ._ops import ops  # noqa: F401\n");
  const auto generate = [&](const char* name, std::string text) {
    if (!files.insert_or_assign(name, std::move(text)).second)
      std::cerr << fmt::format("{} is left out, because a build has a file of its own by that name\n",
                               (package.python_folder() / name).string());
  };
  generate("_ops.py", ops_module(package.manifest.framework, plan));
  generate("metadata.json", metadata_of(package.manifest, backend, plan));
  // The package may have a subpackage of its own name, whose `__init__.py` the generated one then runs.
  const fs::path by_name = fs::path(package.python_name()) / "__init__.py";
  if (files.contains(by_name)) files[by_name.parent_path() / "__init__.own.py"] = files[by_name];
  files[by_name] = templates::kByName;
  return files;
}

}  // namespace kiln::tools
