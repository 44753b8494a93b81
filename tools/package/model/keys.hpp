#pragma once

#include <array>
#include <concepts>

#include "tools/package/model/document.hpp"

// The format, once for the reader and the writer. `keys(table, visit)` calls `visit(name, member, rule)` for each key.
// A key is required unless its member is an optional.
namespace kiln::package {

// Earlier editions have no `edition` key.
inline constexpr int kFirstStatedEdition = 5;

// From this edition on, a kernel's `language` takes the place of its `backend`.
inline constexpr int kLanguageEdition = 6;

// In the order of `Framework`, with the first edition that has each.
inline constexpr auto kFrameworkNames =
    std::to_array<std::string_view>({"torch", "tvm-ffi", "torch-noarch", "mlx-noarch"});
inline constexpr std::array kFrameworksSince{3, 3, 4, 6};

// Those of `Kernel` in its order, and then those of `RustKernel`.
inline constexpr auto kLanguages = std::to_array<std::string_view>(
    {"cpp-cpu", "cpp-cuda", "cpp-metal", "cpp-rocm", "cpp-xpu", "rust-cpu", "rust-cuda-oxide", "rust-cutile"});
inline constexpr std::size_t kCppLanguages = std::variant_size_v<Kernel::variant>;

// What a string must be.
enum class Text : std::uint8_t { any, name, git_url, file, folder };

struct Rule {
  Text text = Text::any;
  int since = 3;                                // The first edition that has the key.
  int required_until = detail::kLatestEdition;  // The last edition that needs it, if its member is no optional.
};

template <class T, class... Tables>
concept OneOf = (std::same_as<std::remove_const_t<T>, Tables> || ...);

void keys(OneOf<KernelDependency> auto& table, auto&& visit) {
  visit("repo-id", table.repo_id, Rule{});
  visit("version", table.version, Rule{});
  visit("revision", table.revision, Rule{});
}

void keys(OneOf<General::Hub> auto& table, auto&& visit) {
  visit("repo-id", table.repo_id, Rule{});
  visit("branch", table.branch, Rule{});
}

void keys(OneOf<General::ForCuda, General::ForBackend, General::ForTpu> auto& table, auto&& visit) {
  visit("python-depends", table.python_depends, Rule{});
  if constexpr (requires { table.kernel_depends; }) visit("kernel-depends", table.kernel_depends, Rule{.since = 5});
  if constexpr (requires { table.minver; }) {
    visit("minver", table.minver, Rule{});
    visit("maxver", table.maxver, Rule{});
  }
}

// All but `edition`, which says how the others are read.
void keys(OneOf<General> auto& table, auto&& visit) {
  visit("name", table.name, Rule{Text::name});
  visit("version", table.version, Rule{});
  visit("license", table.license, Rule{});
  visit("backends", table.backends, Rule{});
  visit("build-layout", table.build_layout, Rule{.since = 6});
  visit("upstream", table.upstream, Rule{Text::git_url});
  visit("source", table.source, Rule{Text::git_url, 4});
  visit("python-depends", table.python_depends, Rule{});
  visit("kernel-depends", table.kernel_depends, Rule{.since = 5});
  visit("hub", table.hub, Rule{});
  visit("cuda", table.cuda, Rule{});
  visit("xpu", table.xpu, Rule{});
  visit("neuron", table.neuron, Rule{});
  visit("tpu", table.tpu, Rule{.since = 5});
}

void keys(OneOf<Torch, TvmFfi> auto& table, auto&& visit) {
  visit("src", table.src, Rule{.text = Text::file, .required_until = 5});
  visit("include", table.include, Rule{Text::folder});
  visit("pyext", table.pyext, Rule{});
  visit("cxx-flags", table.cxx_flags, Rule{.since = 4});
  if constexpr (requires { table.minver; }) {
    visit("minver", table.minver, Rule{});
    visit("maxver", table.maxver, Rule{});
    visit("stable-abi", table.stable_abi, Rule{.since = 4});
  }
}

void keys(OneOf<TorchNoarch> auto& table, auto&& visit) {
  visit("pyext", table.pyext, Rule{});
  visit("cuda_capabilities", table.cuda_capabilities, Rule{});
  visit("rocm_archs", table.rocm_archs, Rule{});
}

void keys(OneOf<MlxNoarch> auto& table, auto&& visit) { visit("pyext", table.pyext, Rule{}); }

// A kernel's keys are all but `backend` or `language`, which chooses the type.
template <OneOf<Cpu, Cuda, Metal, Rocm, Xpu> Table>
void keys(Table& table, auto&& visit) {
  visit("depends", table.depends, Rule{});
  visit("src", table.src, Rule{Text::file});
  visit("include", table.include, Rule{Text::folder});
  visit("cxx-flags", table.cxx_flags, Rule{});
  if constexpr (OneOf<Table, Cuda>) {
    visit("cuda-capabilities", table.cuda_capabilities, Rule{});
    visit("cuda-flags", table.cuda_flags, Rule{});
    visit("cuda-minver", table.cuda_minver, Rule{});
  } else if constexpr (OneOf<Table, Rocm>) {
    visit("rocm-archs", table.rocm_archs, Rule{});
    visit("hip-flags", table.hip_flags, Rule{});
  } else if constexpr (OneOf<Table, Xpu>) {
    visit("sycl-flags", table.sycl_flags, Rule{});
  }
}

template <OneOf<RustCpu, RustCudaOxide, RustCutile> Table>
void keys(Table& table, auto&& visit) {
  visit("cargo-manifest", table.cargo_manifest, Rule{Text::file});
  visit("src", table.src, Rule{Text::file});
  if constexpr (OneOf<Table, RustCudaOxide>) visit("cuda-capabilities", table.cuda_capabilities, Rule{});
  if constexpr (OneOf<Table, RustCutile>) visit("tileiras-minver", table.tileiras_minver, Rule{});
}

}  // namespace kiln::package
