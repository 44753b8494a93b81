#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>

#include "tools/package/model/keys.hpp"

namespace kiln::package {
namespace {

// Members may call each other in any order.
struct Writer {
  static std::string write(const std::string& text) { return text; }
  static std::string write(const Version& version) { return version.text(); }
  static std::string write(const OneOf<Backend, BuildLayout, Dependency, Capability> auto& value) {
    return std::string(to_string(value));
  }
  static std::int64_t write(std::uint64_t number) { return static_cast<std::int64_t>(number); }

  template <class T>
  static toml::array write(const std::vector<T>& values) {
    toml::array array;
    for (const T& value : values) array.push_back(write(value));
    return array;
  }

  static toml::table write(const std::map<Backend, Version>& versions) {
    toml::table table;
    for (const auto& [backend, version] : versions) put(table, to_string(backend), version);
    return table;
  }

  template <class Table>
    requires requires(const Table& fields) { keys(fields, 0); }
  static toml::table write(const Table& fields) {
    toml::table table;
    keys(fields, [&](std::string_view name, const auto& member, Rule) { put(table, name, member); });
    return table;
  }

  static void put(toml::table& table, std::string_view name, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) put(table, name, *value);
    } else if constexpr (requires { value.index(); }) {
      std::visit([&](const auto& chosen) { put(table, name, chosen); }, value);
    } else {
      table.insert(name, write(value));
    }
  }
};

std::string printed(auto formatter) {
  std::ostringstream text;
  text << formatter << '\n';
  return text.str();
}

std::string as_toml(const toml::table& top) {
  return printed(
      toml::toml_formatter(top, toml::format_flags::allow_unicode_strings | toml::format_flags::indent_array_elements));
}

std::string as_json(const toml::table& top) { return printed(toml::json_formatter(top)); }

toml::table table_of(const Manifest& manifest) {
  const General& general = manifest.general;
  if (!general.version || !general.license) {
    throw Error(fmt::format("edition {} needs {}: add that to [general]", general.edition,
                            general.version   ? "a license"
                            : general.license ? "a version"
                                              : "a version and a license"));
  }
  toml::table top;
  Writer::put(top, "general", general);
  top["general"].as_table()->insert("edition", general.edition);
  Writer::put(top, kFrameworkNames.at(manifest.framework.index()), manifest.framework);
  const bool has_languages = general.edition >= kLanguageEdition;
  if (const auto* ffi = get_if<TvmFfi>(&manifest.framework); ffi != nullptr && ffi->src.empty() && has_languages)
    top["tvm-ffi"].as_table()->erase("src");
  toml::table kernels;
  const auto add = [&](const std::string& name, const auto& kernel, std::string_view key, std::string_view kind) {
    if (kernels.contains(name)) throw Error(fmt::format("a C++ kernel and a Rust kernel are both named {:?}", name));
    Writer::put(kernels, name, kernel);
    kernels[name].as_table()->insert(key, kind);
  };
  for (const auto& [name, kernel] : manifest.kernels) {
    add(name, kernel, has_languages ? "language" : "backend",
        has_languages ? kLanguages.at(kernel.index()) : to_string(kernel.backend()));
  }
  for (const auto& [name, kernel] : manifest.rust_kernels)
    add(name, kernel, "language", kLanguages.at(kCppLanguages + kernel.index()));
  if (!kernels.empty()) top.insert("kernel", std::move(kernels));
  // Reading it back holds a model that a program has filled in to the format's rules.
  Manifest::parse(as_toml(top), "the manifest as written");
  return top;
}

toml::table table_of(const detail::Document& document) try {
  toml::table top = table_of(document.manifest);
  if (document.places.contains("kernel")) top.insert("kernel", toml::table{});
  if (document.places.contains("tvm-ffi.src")) top["tvm-ffi"].as_table()->insert("src", toml::array{});
  return top;
} catch (const Error& error) {
  document.fail("general", error.what());
}

}  // namespace

std::string Manifest::to_toml() const { return as_toml(table_of(*this)); }
std::string Manifest::to_json() const { return as_json(table_of(*this)); }
std::string detail::Document::to_toml() const { return as_toml(table_of(*this)); }
std::string detail::Document::to_json() const { return as_json(table_of(*this)); }

}  // namespace kiln::package
