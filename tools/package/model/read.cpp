#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <filesystem>

#include "tools/package/model/git_url.hpp"
#include "tools/package/model/keys.hpp"
#include "tools/package/model/suggest.hpp"

namespace kiln::package {
namespace {

using Names = std::vector<std::string_view>;

// A value, and its key from the top of the file.
struct Entry {
  const toml::node& node;
  std::string key;
  Rule rule{};
};

template <class Table>
Names names_in(Table&& table) {
  Names names;
  keys(table, [&](std::string_view name, const auto&, Rule) { names.push_back(name); });
  return names;
}

// Calls `use` with an empty kernel of one of `kLanguages`.
void with_empty_kernel(std::size_t language, const auto& use) {
  if (language < kCppLanguages) {
    std::visit(use, std::array<Kernel, kCppLanguages>{Cpu{}, Cuda{}, Metal{}, Rocm{}, Xpu{}}.at(language));
  } else {
    std::visit(use, std::array<RustKernel, 3>{RustCpu{}, RustCudaOxide{}, RustCutile{}}.at(language - kCppLanguages));
  }
}

Names keys_of_language(std::size_t language) {
  Names names;
  with_empty_kernel(language, [&](const auto& fields) { names = names_in(fields); });
  return names;
}

bool has(const Names& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

std::string_view describe(const toml::node& node) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"nothing", "a table", "a list", "a string", "an integer", "a float", "a boolean", "a date", "a time", "a date"});
  return kTypes.at(static_cast<std::size_t>(node.type()));
}

// A manifest's version has just two numbers. Hugging Face's parser allows blanks around it, and a plus before a number.
Version major_and_minor(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n\v\f\r";
  std::string plain(text.substr(0, text.find_last_not_of(kBlanks) + 1));
  plain.erase(0, plain.find_first_not_of(kBlanks));
  if (plain.starts_with('+')) plain.erase(0, 1);
  if (const std::size_t dot = plain.find(".+"); dot != std::string::npos) plain.erase(dot + 1, 1);
  Version version(plain);
  if (std::ranges::count(plain, '.') != 1)
    throw Error(fmt::format(R"({:?} must have two numbers, as "{}.{}" has)", text, version[0], version[1]));
  return version;
}

// Empty if nothing is.
std::string what_is_wrong(std::string_view text, Text kind) {
  if (text.find('\0') != std::string_view::npos) return "has a zero byte";
  if (kind == Text::name && !detail::is_package_name(text))
    return "must be lower-case letters, digits and hyphens, from a letter to a letter or a digit";
  if (const std::string_view fault = kind == Text::git_url ? fault_in_git_url(text) : ""; !fault.empty())
    return fmt::format("is not a git URL: {}", fault);
  if (kind != Text::file && kind != Text::folder) return "";
  const std::filesystem::path path = std::filesystem::path(text).lexically_normal();
  if (path.empty()) return "is an empty path";
  if (path.is_absolute() || *path.begin() == "..") return "leaves the package";
  if (kind == Text::file && text.find_first_of("*?") != std::string_view::npos) return "is a glob: list each file";
  return "";
}

class Reader {
 public:
  explicit Reader(detail::Document& document) : document_(&document) {}

  void run(const toml::table& top) {
    Names names{"general", "kernel"};
    names.insert(names.end(), kFrameworkNames.begin(), kFrameworkNames.end());
    check_keys(top, "", names);
    const Entry general = require({top, ""}, "general");
    find_edition(top, general);
    Manifest& manifest = document_->manifest;
    read_table(general, manifest.general, "edition");
    document_->edition = edition_;
    manifest.general.edition = std::max(edition_, kFirstStatedEdition);
    if (edition_ > 3) {
      require(general, "version");
      require(general, "license");
    }
    read_framework(top, manifest.framework);
    if (holds_alternative<MlxNoarch>(manifest.framework)) check_only_metal(manifest.general.backends);
    if (const toml::node* kernels = top.get("kernel")) {
      for (const auto& [name, node] : as<toml::table>({*kernels, "kernel"}, "a table"))
        read_kernel({node, fmt::format("kernel.{}", name.str())}, std::string(name.str()));
    }
  }

 private:
  [[noreturn]] void fail(const toml::source_region& place, std::string_view what) const {
    throw Error(fmt::format("{}:{}:{}: {}", document_->path, std::max(place.begin.line, 1U),
                            std::max(place.begin.column, 1U), what));
  }

  template <class T>
  auto as(const Entry& entry, std::string_view wanted) -> decltype(*entry.node.as<T>()) {
    const toml::source_position place = entry.node.source().begin;
    document_->places[entry.key] = {place.line, place.column};
    const auto* value = entry.node.as<T>();
    if (value == nullptr)
      fail(entry.node.source(), fmt::format("{} must be {}, not {}", entry.key, wanted, describe(entry.node)));
    return *value;
  }

  Entry require(const Entry& table, std::string_view name) {
    const toml::node* node = as<toml::table>(table, "a table").get(name);
    if (node != nullptr) return {*node, table.key.empty() ? std::string(name) : fmt::format("{}.{}", table.key, name)};
    fail(table.node.source(), table.key.empty() ? fmt::format("there is no [{}]", name)
                                                : fmt::format("[{}] lacks the key {:?}", table.key, name));
  }

  void check_keys(const toml::table& table, std::string_view key, const Names& known) const {
    for (const auto& [name, node] : table) {
      if (has(known, name.str())) continue;
      fail(name.source(), fmt::format("unknown key {:?}{}; {}", name.str(),
                                      key.empty() ? "" : fmt::format(" in [{}]", key), suggest(name.str(), known)));
    }
  }

  // Edition 4 takes all of 3 but for three things that 3 may lack. So a file that lacks none is tried as 4 alone.
  void find_edition(const toml::table& top, const Entry& general) {
    const toml::table& table = as<toml::table>(general, "a table");
    if (const toml::node* stated = table.get("edition")) {
      const std::int64_t number = *as<std::int64_t>({*stated, "general.edition"}, "an integer");
      if (number < kFirstStatedEdition || number > detail::kLatestEdition)
        fail(stated->source(), fmt::format("edition {} is unknown: give 5 or 6, or none for edition 3 or 4", number));
      edition_ = static_cast<int>(number);
      return;
    }
    const bool has_framework = std::ranges::any_of(kFrameworkNames, [&](auto name) { return top.contains(name); });
    lacks_ = !table.contains("version")   ? "general.version"
             : !table.contains("license") ? "general.license"
             : has_framework              ? ""
                                          : "framework table";
    edition_ = lacks_.empty() ? 4 : 3;
  }

  void need_edition(int since, const toml::source_region& place, std::string_view what) const {
    if (edition_ >= since) return;
    fail(place, since >= kFirstStatedEdition
                    ? fmt::format("{} needs `edition = {}` in [general]", what, since)
                    : fmt::format("{} is not in edition 3, which a file with no {} is read as", what, lacks_));
  }

  void read_framework(const toml::table& top, Framework& framework) {
    framework = TorchNoarch{};
    std::string_view found;
    for (std::size_t index = 0; index < kFrameworkNames.size(); ++index) {
      const std::string_view name = kFrameworkNames[index];
      const toml::node* node = top.get(name);
      if (node == nullptr) continue;
      if (!found.empty())
        fail(node->source(), fmt::format("a package has one framework, and this has [{}] and [{}]", found, name));
      found = name;
      framework = std::array<Framework, 4>{Torch{}, TvmFfi{}, TorchNoarch{}, MlxNoarch{}}[index];
      need_edition(kFrameworksSince[index], node->source(), fmt::format("[{}]", name));
      std::visit([&](auto& table) { read_table({*node, std::string(name)}, table); }, framework);
    }
    if (found.empty() && edition_ > 3) fail({}, "there is no [torch], [tvm-ffi], [torch-noarch] or [mlx-noarch]");
  }

  void check_only_metal(const std::vector<Backend>& backends) const {
    for (std::size_t index = 0; index < backends.size(); ++index) {
      if (backends[index] != Backend::metal)
        document_->fail(fmt::format("general.backends[{}]", index),
                        fmt::format("[mlx-noarch] is only for metal, not for {}", to_string(backends[index])));
    }
  }

  // `other` is a key that the caller reads.
  template <class Table>
  void read_table(const Entry& entry, Table& value, std::string_view other = {}) {
    const toml::table& table = as<toml::table>(entry, "a table");
    Names known = names_in(value);
    if (!other.empty()) known.push_back(other);
    check_keys(table, entry.key, known);
    keys(value, [&](std::string_view name, auto& member, Rule rule) {
      constexpr bool kIsOptional = requires { member.has_value(); };
      if ((kIsOptional || edition_ > rule.required_until) && !table.contains(name)) return;
      Entry inner = require(entry, name);
      inner.rule = rule;
      need_edition(rule.since, table.find(name)->first.source(), inner.key);
      read(inner, member);
    });
  }

  void read(const Entry& entry,
            OneOf<General::Hub, General::ForCuda, General::ForBackend, General::ForTpu> auto& value) {
    read_table(entry, value);
  }

  void read(const Entry& entry, KernelDependency& value) {
    read_table(entry, value);
    if (value.version.has_value() == value.revision.has_value())
      fail(entry.node.source(), fmt::format(R"({} needs either "version" or "revision")", entry.key));
  }

  void read_kernel(const Entry& entry, const std::string& name) {
    const std::string_view chooser = edition_ >= kLanguageEdition ? "language" : "backend";
    Manifest& manifest = document_->manifest;
    with_empty_kernel(read_language(entry, chooser), [&]<class Table>(Table fields) {
      read_table(entry, fields, chooser);
      if constexpr (requires { fields.cargo_manifest; }) {
        manifest.rust_kernels.emplace(name, fields);
        check_rust_kernel(entry, fields);
      } else {
        manifest.kernels.emplace(name, std::move(fields));
      }
    });
  }

  // Gives an index of `kLanguages`. A key that belongs to another edition or another language is named as such.
  std::size_t read_language(const Entry& kernel, std::string_view chooser) {
    const toml::table& table = as<toml::table>(kernel, "a table");
    if (const auto key = table.find("language"); key != table.end())
      need_edition(kLanguageEdition, key->first.source(), kernel.key + ".language");
    if (const auto key = table.find("backend"); key != table.end() && chooser != "backend")
      fail(key->first.source(), fmt::format(R"(edition {} has "language" in place of "backend", as in language = {:?})",
                                            edition_, "cpp-" + key->second.value_or(std::string("cuda"))));
    const std::span<const std::string_view> choices =
        chooser == "backend" ? detail::names_of(Backend{}).first(kCppLanguages) : kLanguages;
    std::map<std::string_view, Names> owners;
    Names all{chooser};
    for (std::size_t language = 0; language < choices.size(); ++language) {
      for (const std::string_view name : keys_of_language(language)) {
        if (!owners.contains(name)) all.push_back(name);
        owners[name].push_back(choices[language]);
      }
    }
    if (!table.contains(chooser)) check_keys(table, kernel.key, all);
    const std::size_t language = read_choice(require(kernel, chooser), choices);
    for (const auto& [name, node] : table) {
      const auto owner = owners.find(name.str());
      if (owner == owners.end() || has(owner->second, choices[language])) continue;
      fail(name.source(), fmt::format("the key {:?} is for {} kernels, and the {} of [{}] is {}", name.str(),
                                      fmt::join(owner->second, ", "), chooser, kernel.key, choices[language]));
    }
    return language;
  }

  void check_rust_kernel(const Entry& entry, const RustKernel& kernel) const {
    if (!holds_alternative<TvmFfi>(document_->manifest.framework))
      document_->fail(entry.key + ".language", fmt::format("[{}] is in Rust, which needs [tvm-ffi]", entry.key));
    const Version first("13.2");
    if (const auto* cutile = get_if<RustCutile>(&kernel); cutile != nullptr && cutile->tileiras_minver < first)
      document_->fail(
          entry.key + ".tileiras-minver",
          fmt::format("{}.tileiras-minver must be at least {}, the first CUDA with cuTile", entry.key, first.text()));
  }

  void read(const Entry& entry, Torch::StableAbi& value) {
    const toml::table* table = entry.node.as_table();
    if (table == nullptr) {
      read(entry, value.emplace<Version>());
      return;
    }
    need_edition(5, table->source(), entry.key + " as a table");
    const auto backends = detail::names_of(Backend{});
    check_keys(*table, entry.key, {backends.begin(), backends.end()});
    auto& versions = value.emplace<1>();
    for (const auto& [name, node] : *table) {
      const auto backend = static_cast<Backend>(std::ranges::find(backends, name.str()) - backends.begin());
      read(require(entry, name.str()), versions[backend]);
    }
  }

  template <class T>
  void read(const Entry& entry, std::optional<T>& value) {
    read(entry, value.emplace());
  }

  template <class T>
  void read(const Entry& entry, std::vector<T>& values) {
    for (const toml::node& node : as<toml::array>(entry, "a list")) {
      const Entry element{node, fmt::format("{}[{}]", entry.key, values.size()), entry.rule};
      read(element, values.emplace_back());
    }
  }

  void read(const Entry& entry, std::string& value) {
    value = *as<std::string>(entry, "a string");
    if (const std::string problem = what_is_wrong(value, entry.rule.text); !problem.empty())
      fail(entry.node.source(), fmt::format("{}: {:?} {}", entry.key, value, problem));
  }

  void read(const Entry& entry, std::uint64_t& value) {
    const std::int64_t number = *as<std::int64_t>(entry, "an integer");
    if (number < 0) fail(entry.node.source(), fmt::format("{} must not be negative", entry.key));
    value = number;
  }

  template <OneOf<Version, Capability> T>
  void read(const Entry& entry, T& value) {
    const std::string& text = *as<std::string>(entry, R"(a string, such as "12.0")");
    try {
      if constexpr (OneOf<T, Version>) {
        value = major_and_minor(text);
      } else {
        value = Capability::parse(text);
      }
    } catch (const Error& error) {
      fail(entry.node.source(), fmt::format("{}: {}", entry.key, error.what()));
    }
  }

  template <OneOf<Backend, BuildLayout, Dependency> T>
  void read(const Entry& entry, T& value) {
    value = static_cast<T>(read_choice(entry, detail::names_of(value)));
  }

  std::size_t read_choice(const Entry& entry, std::span<const std::string_view> choices) {
    const std::string& text = *as<std::string>(entry, "a string");
    const auto found = std::ranges::find(choices, text);
    if (found == choices.end())
      fail(entry.node.source(), fmt::format("{} cannot be {:?}; {}", entry.key, text, suggest(text, choices)));
    return found - choices.begin();
  }

  detail::Document* document_;
  int edition_ = 0;
  std::string_view lacks_;  // What makes it edition 3.
};

// Where the string or the comment that starts at `first` ends.
std::size_t end_of_text(std::string_view text, std::size_t first) {
  const char mark = text[first];
  if (mark == '#') return std::min(text.find('\n', first), text.size());
  const std::string quotes(text.substr(first, 3) == std::string(3, mark) ? 3 : 1, mark);
  std::size_t at = first + quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes)) at += mark == '"' && text[at] == '\\' ? 2 : 1;
  return std::min(text.find_first_not_of(mark, at), text.size());
}

// toml++ walks tables by recursion, and limits how deep only inline ones nest.
void check_depth(std::string_view text, std::string_view path) {
  constexpr std::size_t kMaxParts = 16;
  std::size_t parts = 1;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    parts = c == '\n' || c == ',' || c == '=' ? 1 : parts + (c == '.' ? 1 : 0);
    if (parts > kMaxParts)
      throw Error(fmt::format("{}:{}:1: a key has more than {} parts", path,
                              1 + std::ranges::count(text.substr(0, at), '\n'), kMaxParts));
    at = c == '"' || c == '\'' || c == '#' ? end_of_text(text, at) : at + 1;
  }
}

}  // namespace

detail::Document detail::Document::parse(std::string_view text, std::string_view path) {
  if (text.size() > kMaxManifestBytes)
    throw Error(fmt::format("{}:1:1: a manifest has at most {} bytes", path, kMaxManifestBytes));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error(fmt::format("{}:1:1: it is saved as UTF-16, and TOML is UTF-8", path));
  check_depth(text, path);
  Document document{.path = std::string(path)};
  try {
    Reader(document).run(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw Error(
        fmt::format("{}:{}:{}: {}", path, error.source().begin.line, error.source().begin.column, error.description()));
  }
  return document;
}

Manifest Manifest::parse(std::string_view text, std::string_view path) {
  return detail::Document::parse(text, path).manifest;
}

}  // namespace kiln::package
