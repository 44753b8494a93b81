#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <unordered_map>

#include "tools/explain/explanation.hpp"

namespace kiln::tools {
namespace {

using Json = nlohmann::json;

// page/page.html, with its style and scripts.
constexpr std::string_view kPage =
#include "explain_page.inc"
    ;

// Without a `<`, nothing can end the element that holds it.
std::string embeddable(const Json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

// page/types.js describes what this writes.
class PageWriter {
 public:
  explicit PageWriter(const Explanation& explanation) : explanation_(&explanation) {}

  std::string run() {
    Json kernel{{"name", explanation_->name}, {"setting", explanation_->setting}, {"files", Json::array()}};
    kernel["libraryFiles"] = Json::array();
    for (const SourceFile& file : explanation_->sources) {
      if (file.is_library) kernel["libraryFiles"].push_back(kernel["files"].size());
      kernel["files"].push_back({{"path", file.path}, {"problem", file.problem}, {"lines", file.lines}});
    }
    for (const Explanation::Outcome& outcome : explanation_->outcomes) kernel["targets"].push_back(describe(outcome));
    add_block("kernel", embeddable(kernel));
    const std::size_t place = kPage.find("<!-- data -->");
    return fmt::format("{}{}{}", kPage.substr(0, place), blocks_, kPage.substr(place));
  }

 private:
  [[nodiscard]] std::uint64_t place_of(std::uint64_t file, std::uint64_t line) const {
    return line == 0 ? 0 : (line * explanation_->sources.size()) + file;
  }

  void add_block(std::string_view id, std::string_view json) {
    blocks_ += fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id, json);
  }

  // Each listing is stored once, in a block of its own that is parsed when it is first shown.
  std::size_t number_of(const ir::Listing& listing) {
    if (const auto known = by_address_.find(&listing); known != by_address_.end()) return known->second;
    std::vector<std::uint64_t> places;
    for (const ir::Location& origin : listing.origins) places.push_back(place_of(origin.file, origin.line));
    const auto [entry, is_new] =
        by_text_.emplace(embeddable({{"text", listing.text}, {"places", places}}), by_text_.size());
    if (is_new) add_block(fmt::format("listing-{}", entry->second), entry->first);
    return by_address_[&listing] = entry->second;
  }

  Json describe(const Explanation::Outcome& outcome) {
    const codegen::Transcript& transcript = outcome.transcript;
    Json target{{"name", outcome.target},
                {"processor", transcript.processor},
                {"resourcesBy", transcript.resources_by},
                {"rankedBy", outcome.describe_ranking()},
                {"dropped", outcome.ranking.dropped},
                {"gaps", transcript.gaps}};
    for (const char* list : {"passes", "code", "remarks", "resources"}) target[list] = Json::array();
    for (const auto& [name, before, after] : transcript.passes)
      target["passes"].push_back({{"name", name}, {"before", number_of(*before)}, {"after", number_of(*after)}});
    for (const auto& [title, language, listing] : transcript.code)
      target["code"].push_back({{"title", title}, {"language", language}, {"listing", number_of(listing)}});
    for (const codegen::RankedLine& line : outcome.ranking.lines) {
      for (const codegen::Remark& remark : line.remarks) {
        target["remarks"].push_back({{"kind", remark.kind_name()},
                                     {"place", place_of(line.line.file, line.line.line)},
                                     {"text", remark.text},
                                     {"share", line.share},
                                     {"shareText", describe_share(line, outcome.profile.total != 0)}});
      }
    }
    for (const auto& [name, value] : transcript.resources)
      target["resources"].push_back({{"name", name}, {"value", value}});
    return target;
  }

  const Explanation* explanation_;
  std::string blocks_;
  std::unordered_map<const ir::Listing*, std::size_t> by_address_;
  std::unordered_map<std::string, std::size_t> by_text_;
};

}  // namespace

std::string to_page(const Explanation& explanation) { return PageWriter(explanation).run(); }

}  // namespace kiln::tools
