#include "package/layout.hpp"

#include <kiln/runtime/files.hpp>

#include <fmt/core.h>
#include <sys/utsname.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "package_templates.hpp"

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
  const std::string heading = "# Written by kiln package build.\n";
  if (holds_alternative<package::TvmFfi>(framework)) {
    return heading + fmt::format(R"(from pathlib import Path

import tvm_ffi

ops = tvm_ffi.load_module(str(Path(__file__).with_name("{}")))
)",
                                 fs::path(plan.steps.back().output).filename().string());
  }
  return heading + fmt::format(R"(import torch
{1}
ops = torch.ops.{0}


def add_op_namespace_prefix(op_name: str) -> str:
    return "{0}::" + op_name
)",
                               plan.ops_name,
                               plan.steps.empty()
                                   ? ""
                                   : fmt::format("\nfrom . import {}  # Registers the operations.\n", plan.ops_name));
}

Files python_files(const Package& package) {
  const package::Framework& framework = package.manifest.framework;
  const fs::path folder = package.root / (holds_alternative<package::TvmFfi>(framework) ? "tvm-ffi-ext" : "torch-ext") /
                          package.python_name();
  Strings extensions = std::visit([](const auto& table) { return table.pyext.value_or(Strings{"pyi"}); }, framework);
  extensions.emplace_back("py");
  Files files;
  if (!is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!entry.is_regular_file() ||
        std::ranges::none_of(extensions, [&](const std::string& end) { return name.ends_with('.' + end); }))
      continue;
    if (!package.holds(entry)) throw Error(fmt::format("{} leaves the package through a link", entry.path().string()));
    files[entry.path().lexically_relative(folder)] = runtime::read_file(entry, kMaxDataBytes);
  }
  return files;
}

}  // namespace

std::string variant_name(const Package& package, const Environment& environment) {
  const Backend backend = environment.backend;
  const package::Framework& framework = package.manifest.framework;
  if (holds_alternative<package::TorchNoarch>(framework))
    return fmt::format("torch-{}", backend == Backend::cann ? "npu" : to_string(backend));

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
  utsname system{};
  uname(&system);
  return fmt::format("{}-{}{}-{}-linux", name, backend == Backend::cuda ? "cu" : to_string(backend),
                     backend == Backend::cpu ? "" : digits_of(environment.toolkit_version), system.machine);
}

Files variant_files(const Package& package, Backend backend, const Plan& plan) {
  Files files = python_files(package);
  files.try_emplace("__init__.py", "from ._ops import ops  # noqa: F401\n");
  files["_ops.py"] = ops_module(package.manifest.framework, plan);
  files["metadata.json"] = metadata_of(package.manifest, backend, plan);
  files.try_emplace(fs::path(package.python_name()) / "__init__.py", templates::kByName);
  return files;
}

}  // namespace kiln::tools
