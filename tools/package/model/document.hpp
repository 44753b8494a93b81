#pragma once

#include <kiln/package/manifest.hpp>

#include <span>

// What the `kiln package` command needs beyond the model. It is not for other programs, and may change.
namespace kiln::package::detail {

inline constexpr std::uint64_t kMaxManifestBytes = std::uint64_t{4} << 20;

// Hugging Face's Nix builder takes no other.
inline constexpr int kLatestEdition = 6;

// A manifest, and where its values stand.
struct Document {
  static Document parse(std::string_view text, std::string_view path);

  // "build.toml:12:7" for a key such as "kernel.relu.src[0]", or for the nearest table around it that the file has.
  [[nodiscard]] std::string place_of(std::string key) const;
  [[noreturn]] void fail(const std::string& key, std::string_view what) const;

  // As the manifest's own, but that they keep an empty `[kernel]` or `tvm-ffi.src`, and say where a mistake is.
  [[nodiscard]] std::string to_toml() const;
  [[nodiscard]] std::string to_json() const;

  Manifest manifest;
  int edition = 0;  // What the file was read as, which may be earlier than the manifest is written as.
  std::string path;
  std::map<std::string, std::pair<std::uint32_t, std::uint32_t>> places;
};

// In the order of the enumeration.
std::span<const std::string_view> names_of(Backend);
std::span<const std::string_view> names_of(Dependency);
std::span<const std::string_view> names_of(BuildLayout);

bool is_package_name(std::string_view name);

// What a version of the CUDA toolkit builds for, unless a kernel says otherwise.
std::vector<Capability> default_capabilities(const Version& toolkit);

// What is built of a kernel's request, in ascending order.
std::vector<Capability> choose_capabilities(std::span<const Capability> requested, std::span<const Capability> toolkit);

const std::vector<std::string>& default_rocm_archs();

}  // namespace kiln::package::detail
