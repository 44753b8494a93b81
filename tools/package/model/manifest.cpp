#include <fmt/format.h>

#include <array>
#include <charconv>

#include "tools/package/model/document.hpp"

namespace kiln::package {
namespace {

// Takes a number off the front.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return status == std::errc{};
}

bool take(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

}  // namespace

std::span<const std::string_view> detail::names_of(Backend /*kind*/) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"cpu", "cuda", "metal", "rocm", "xpu", "cann", "neuron", "tpu"});
  return kNames;
}

std::span<const std::string_view> detail::names_of(Dependency /*kind*/) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"torch", "sycl_tla", "metal-cpp", "cutlass_2_10", "cutlass_3_5", "cutlass_3_6", "cutlass_3_8", "cutlass_3_9",
       "cutlass_4_0", "cutlass_4_4", "cutlass_4_5", "torch-stable-abi-shim"});
  return kNames;
}

std::span<const std::string_view> detail::names_of(BuildLayout /*kind*/) {
  static constexpr auto kNames = std::to_array<std::string_view>({"files", "zip"});
  return kNames;
}

std::string_view to_string(Backend backend) { return detail::names_of(backend)[static_cast<std::size_t>(backend)]; }

std::string_view to_string(Dependency dependency) {
  return detail::names_of(dependency)[static_cast<std::size_t>(dependency)];
}

std::string_view to_string(BuildLayout layout) { return detail::names_of(layout)[static_cast<std::size_t>(layout)]; }

bool detail::is_package_name(std::string_view name) {
  return name.size() >= 2 && name.front() >= 'a' && name.back() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

Version::Version(std::string_view text) : text_(text) {
  bool has_number = take_number(text, parts_.emplace_back());
  while (has_number && take(text, ".")) has_number = take_number(text, parts_.emplace_back());
  if (!has_number || !text.empty()) throw Error(fmt::format("{:?} is not a version, such as \"12.8\"", text_));
  while (!parts_.empty() && parts_.back() == 0) parts_.pop_back();
}

Capability Capability::parse(std::string_view text) {
  Capability capability;
  std::string_view rest = text;
  const bool has_numbers =
      take_number(rest, capability.major) && take(rest, ".") && take_number(rest, capability.minor);
  capability.suffix = take(rest, "a") ? 'a' : take(rest, "f") ? 'f' : '\0';
  capability.has_ptx = take(rest, "+PTX");
  if (!has_numbers || to_string(capability) != text)
    throw Error(fmt::format(R"({:?} is not a CUDA capability, such as "8.6", "9.0a" or "12.0+PTX")", text));
  return capability;
}

std::string to_string(const Capability& capability) {
  return fmt::format("{}.{}{}{}", capability.major, capability.minor,
                     std::string_view(&capability.suffix, capability.suffix == '\0' ? 0 : 1),
                     capability.has_ptx ? "+PTX" : "");
}

const std::vector<std::string>& Kernel::src() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.src; }, *this);
}

const std::vector<Dependency>& Kernel::depends() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.depends; }, *this);
}

const std::optional<std::vector<std::string>>& Kernel::include() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.include; }, *this);
}

const std::optional<std::vector<std::string>>& Kernel::cxx_flags() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.cxx_flags; }, *this);
}

const std::string& RustKernel::cargo_manifest() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.cargo_manifest; }, *this);
}

const std::vector<std::string>& RustKernel::src() const {
  return std::visit([](const auto& kernel) -> const auto& { return kernel.src; }, *this);
}

std::string detail::Document::place_of(std::string key) const {
  while (!key.empty()) {
    if (const auto found = places.find(key); found != places.end())
      return fmt::format("{}:{}:{}", path, found->second.first, found->second.second);
    const std::size_t last_part = key.find_last_of(".[");
    key.resize(last_part == std::string::npos ? 0 : last_part);
  }
  return path + ":1:1";
}

void detail::Document::fail(const std::string& key, std::string_view what) const {
  throw Error(fmt::format("{}: {}", place_of(key), what));
}

}  // namespace kiln::package
