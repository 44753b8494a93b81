#pragma once

#include <kiln/support/error.hpp>

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The `build.toml` of a Hugging Face kernel package, whatever its edition. A member is named as its key is. An absent
// list is `std::nullopt`, which differs from an empty one. Paths are relative to the package's folder.
namespace kiln::package {

enum class Backend { cpu, cuda, metal, rocm, xpu, cann, neuron, tpu };

enum class Dependency {
  torch,
  sycl_tla,
  metal_cpp,
  cutlass_2_10,
  cutlass_3_5,
  cutlass_3_6,
  cutlass_3_8,
  cutlass_3_9,
  cutlass_4_0,
  cutlass_4_4,
  cutlass_4_5,
  torch_stable_abi_shim,
};

// How Hugging Face's builder stores a build's Python: as loose files, or in one archive.
enum class BuildLayout { files, zip };

// As a manifest writes it.
std::string_view to_string(Backend backend);
std::string_view to_string(Dependency dependency);
std::string_view to_string(BuildLayout layout);

// Numbers with dots between. 2.9 is below 2.10, and equal to 2.9.0, though each keeps its text.
class Version {
 public:
  Version() : Version("0") {}
  explicit Version(std::string_view text);  // Throws an `Error` for anything else.

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::uint64_t operator[](std::size_t part) const { return part < parts_.size() ? parts_[part] : 0; }

  friend bool operator==(const Version& a, const Version& b) { return a.parts_ == b.parts_; }
  friend std::weak_ordering operator<=>(const Version& a, const Version& b) { return a.parts_ <=> b.parts_; }

 private:
  std::string text_;
  std::vector<std::uint64_t> parts_;  // Without zeros at the end.
};

// A CUDA compute capability, such as 8.6, 9.0a or 12.1+PTX.
struct Capability {
  static Capability parse(std::string_view text);  // Throws an `Error`.

  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  char suffix = '\0';  // 'a' for code that only this architecture runs, 'f' for its family.
  bool has_ptx = false;

  friend auto operator<=>(const Capability&, const Capability&) = default;
};

std::string to_string(const Capability& capability);

struct Cpu {
  std::vector<Dependency> depends{};
  std::vector<std::string> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> cxx_flags{};

  friend bool operator==(const Cpu&, const Cpu&) = default;
};

struct Cuda {
  std::vector<Dependency> depends{};
  std::vector<std::string> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> cxx_flags{};
  std::optional<std::vector<Capability>> cuda_capabilities{};
  std::optional<std::vector<std::string>> cuda_flags{};
  std::optional<Version> cuda_minver{};

  friend bool operator==(const Cuda&, const Cuda&) = default;
};

struct Metal {
  std::vector<Dependency> depends{};
  std::vector<std::string> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> cxx_flags{};

  friend bool operator==(const Metal&, const Metal&) = default;
};

struct Rocm {
  std::vector<Dependency> depends{};
  std::vector<std::string> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> cxx_flags{};
  std::optional<std::vector<std::string>> rocm_archs{};
  std::optional<std::vector<std::string>> hip_flags{};

  friend bool operator==(const Rocm&, const Rocm&) = default;
};

struct Xpu {
  std::vector<Dependency> depends{};
  std::vector<std::string> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> cxx_flags{};
  std::optional<std::vector<std::string>> sycl_flags{};

  friend bool operator==(const Xpu&, const Xpu&) = default;
};

// One `[kernel.NAME]` in C++. `std::get`, `std::holds_alternative` and `std::visit` take it.
struct Kernel : std::variant<Cpu, Cuda, Metal, Rocm, Xpu> {
  using variant::variant;

  [[nodiscard]] Backend backend() const { return static_cast<Backend>(index()); }
  [[nodiscard]] const std::vector<std::string>& src() const;
  [[nodiscard]] const std::vector<Dependency>& depends() const;
  [[nodiscard]] const std::optional<std::vector<std::string>>& include() const;
  [[nodiscard]] const std::optional<std::vector<std::string>>& cxx_flags() const;

  friend bool operator==(const Kernel&, const Kernel&) = default;
};

struct RustCpu {
  std::string cargo_manifest{};
  std::vector<std::string> src{};

  friend bool operator==(const RustCpu&, const RustCpu&) = default;
};

struct RustCudaOxide {
  std::string cargo_manifest{};
  std::vector<std::string> src{};
  std::optional<std::vector<Capability>> cuda_capabilities{};

  friend bool operator==(const RustCudaOxide&, const RustCudaOxide&) = default;
};

struct RustCutile {
  std::string cargo_manifest{};
  std::vector<std::string> src{};
  Version tileiras_minver{};

  friend bool operator==(const RustCutile&, const RustCutile&) = default;
};

// One `[kernel.NAME]` in Rust, from edition 6 on. Cargo's manifest holds its dependencies and flags.
struct RustKernel : std::variant<RustCpu, RustCudaOxide, RustCutile> {
  using variant::variant;

  [[nodiscard]] Backend backend() const { return index() == 0 ? Backend::cpu : Backend::cuda; }
  [[nodiscard]] const std::string& cargo_manifest() const;
  [[nodiscard]] const std::vector<std::string>& src() const;

  friend bool operator==(const RustKernel&, const RustKernel&) = default;
};

// Another package on the Hub. It has exactly one of `version` and `revision`.
struct KernelDependency {
  std::string repo_id{};
  std::optional<std::uint64_t> version{};
  std::optional<std::string> revision{};

  friend bool operator==(const KernelDependency&, const KernelDependency&) = default;
};

struct General {
  struct Hub {
    std::optional<std::string> repo_id{};
    std::optional<std::string> branch{};

    friend bool operator==(const Hub&, const Hub&) = default;
  };

  struct ForCuda {
    std::optional<Version> minver{};
    std::optional<Version> maxver{};
    std::optional<std::vector<std::string>> python_depends{};
    std::optional<std::vector<KernelDependency>> kernel_depends{};

    friend bool operator==(const ForCuda&, const ForCuda&) = default;
  };

  struct ForBackend {
    std::optional<std::vector<std::string>> python_depends{};
    std::optional<std::vector<KernelDependency>> kernel_depends{};

    friend bool operator==(const ForBackend&, const ForBackend&) = default;
  };

  struct ForTpu {
    std::optional<std::vector<std::string>> python_depends{};

    friend bool operator==(const ForTpu&, const ForTpu&) = default;
  };

  std::string name{};
  std::optional<std::uint64_t> version{};  // Only edition 3 may lack this,
  std::optional<std::string> license{};    // or this.
  std::vector<Backend> backends{};
  std::optional<std::string> upstream{};
  std::optional<std::string> source{};
  std::optional<std::vector<std::string>> python_depends{};
  std::optional<std::vector<KernelDependency>> kernel_depends{};
  std::optional<Hub> hub{};
  std::optional<ForCuda> cuda{};
  std::optional<ForBackend> xpu{};
  std::optional<ForBackend> neuron{};
  std::optional<ForTpu> tpu{};
  std::optional<BuildLayout> build_layout{};
  int edition = 5;  // What the manifest is written as: 5 or 6. Reading edition 3 or 4 gives 5.

  friend bool operator==(const General&, const General&) = default;
};

struct Torch {
  using StableAbi = std::variant<Version, std::map<Backend, Version>>;

  std::optional<std::vector<std::string>> src{};
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> pyext{};
  std::optional<Version> minver{};
  std::optional<Version> maxver{};
  std::optional<std::vector<std::string>> cxx_flags{};
  std::optional<StableAbi> stable_abi{};

  friend bool operator==(const Torch&, const Torch&) = default;
};

struct TvmFfi {
  std::vector<std::string> src{};  // Edition 6 may leave it out, which is the same as an empty list.
  std::optional<std::vector<std::string>> include{};
  std::optional<std::vector<std::string>> pyext{};
  std::optional<std::vector<std::string>> cxx_flags{};

  friend bool operator==(const TvmFfi&, const TvmFfi&) = default;
};

struct TorchNoarch {
  std::optional<std::vector<std::string>> pyext{};
  std::optional<std::vector<Capability>> cuda_capabilities{};
  std::optional<std::vector<std::string>> rocm_archs{};

  friend bool operator==(const TorchNoarch&, const TorchNoarch&) = default;
};

struct MlxNoarch {
  std::optional<std::vector<std::string>> pyext{};

  friend bool operator==(const MlxNoarch&, const MlxNoarch&) = default;
};

using Framework = std::variant<Torch, TvmFfi, TorchNoarch, MlxNoarch>;

struct Manifest {
  // Reads editions 3 to 6. Throws an `Error` that starts with `path:line:column: `.
  static Manifest parse(std::string_view text, std::string_view path = "build.toml");

  // Each writes `general.edition`. They throw an `Error` for what that cannot hold, such as a missing license.
  [[nodiscard]] std::string to_toml() const;
  [[nodiscard]] std::string to_json() const;

  General general{};
  Framework framework{};
  std::map<std::string, Kernel> kernels{};
  std::map<std::string, RustKernel> rust_kernels{};

  friend bool operator==(const Manifest&, const Manifest&) = default;
};

}  // namespace kiln::package
