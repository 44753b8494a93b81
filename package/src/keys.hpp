#pragma once

#include <kiln/package/document.hpp>

#include <array>
#include <concepts>

// The format, once for the reader and the writer. `keys(table, visit)` calls `visit(name, member, rule)` for each key.
// A key is required unless its member is an optional.
namespace kiln::package {

inline constexpr int kEdition = 5;

inline constexpr auto kFrameworkNames = std::to_array<std::string_view>({"torch", "tvm-ffi", "torch-noarch"});

// What a string must be.
enum class Text : std::uint8_t { any, name, git_url, file, folder };

struct Rule {
  Text text = Text::any;
  int since = 3;  // The first edition that has the key.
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

void keys(OneOf<General> auto& table, auto&& visit) {
  visit("name", table.name, Rule{Text::name});
  visit("version", table.version, Rule{});
  visit("license", table.license, Rule{});
  visit("backends", table.backends, Rule{});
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
  visit("src", table.src, Rule{Text::file});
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

// All but `backend`, which chooses the type.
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

}  // namespace kiln::package
