#include "runtime/observe/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "runtime/client/client_state.hpp"
#include "runtime/launch/buffer_facts.hpp"
#include "runtime/memory/difference.hpp"

namespace kiln::runtime {
namespace {

constexpr std::size_t kMaxShownBytes = 40;

constexpr std::string_view kFunction = "its C++ function or its .kir";

std::string_view yes_or_no(bool is_so) { return is_so ? "yes" : "no"; }

std::string value_text(const KeyPart& part, std::span<const u64> words) {
  if (part.label != nullptr && part.scalar == ir::Scalar::boolean) return std::string(yes_or_no(words[0] != 0));
  if (part.kind == KeyPart::Kind::number) return scalar_text(part.scalar, words[0]);
  if (part.kind != KeyPart::Kind::text) return "{...}";
  const std::string_view text(reinterpret_cast<const char*>(words.data() + 1), words[0]);
  return fmt::format("{:?}{}", text.substr(0, kMaxShownBytes), text.size() > kMaxShownBytes ? "..." : "");
}

}  // namespace

Variant::Variant(const ClientState& state, const Request& request, bool in_pieces) {
  constexpr std::array kMaths{"standard", "strict", "fast"};
  const CubeDim cube = request.cube_dim;
  about("client").value = std::to_string(state.number);
  add_key(request);
  add_slots(request);
  about("cube dim").value = fmt::format("({}, {}, {})", cube.x, cube.y, cube.z);
  about("math").value = kMaths.at(static_cast<std::size_t>(request.options.math));
  about("bounds").value = request.options.bounds == Bounds::checked ? "checked" : "unchecked";
  about("assertions").value = yes_or_no(request.options.assertions);
  about("a buffer of over 2^30 elements").value = yes_or_no(has_large_buffers(request));
  about("a grid past the device's limit").value = yes_or_no(in_pieces);
}

Variant::Fact& Variant::about(std::string_view what, u32 argument) {
  const std::string subject = argument == 0 ? std::string(what) : fmt::format("argument {}: {}", argument, what);
  const auto found = std::ranges::find(facts_, subject, &Fact::subject);
  return found != facts_.end() ? *found : facts_.emplace_back(Fact{subject, argument});
}

void Variant::add_key(const Request& request) {
  const std::span<const u64> key = request.key.span();
  about(kFunction).words.push_back(key[0]);
  for (const KeyPart& part : request.key_parts.span()) {
    const std::span<const u64> words = key.subspan(part.first_word, part.words);
    const std::string_view label = part.label != nullptr ? part.label : "comptime value";
    Fact& fact = about(part.argument == 0 ? kFunction : label, part.argument);
    if (part.argument != 0) fact.add(value_text(part, words));
    fact.words.insert(fact.words.end(), words.begin(), words.end());
  }
}

void Variant::add_slots(const Request& request) {
  const BufferFacts all_facts(request);
  for (const Slot& slot : request.slots.span()) {
    if (slot.kind == Slot::Kind::extent) {
      Fact& extents = about("number of sizes and strides", slot.argument);
      extents.value = std::to_string(++extents.items);
      continue;
    }
    about("type", slot.argument).add(to_string(slot.type.element()));
    if (slot.kind != Slot::Kind::buffer) continue;
    const Specialisation::BufferFacts facts = all_facts.of(slot);
    about("line size", slot.argument).add(std::to_string(slot.type.lanes));
    about("overlaps another buffer", slot.argument).add(yes_or_no(!facts.exclusive));
    about("aligned to its line", slot.argument).add(yes_or_no(facts.aligned));
    about("too large for the caches", slot.argument).add(yes_or_no(facts.exceeds_cache));
    about("in fine-grained memory", slot.argument).add(yes_or_no(facts.fine_grained));
  }
}

void Variant::Fact::add(std::string_view item) { value.append(items++ == 0 ? "" : ", ").append(item); }

bool Variant::Fact::is_as(const Fact& other) const { return value == other.value && words == other.words; }

std::vector<std::string> Variant::changes_since(const Variant& earlier) const {
  std::vector<std::string> changes;
  std::set<u32> changed;
  const auto compare = [&](const Fact& before, const Fact& now) {
    if (now.is_as(before)) return;
    // When a vector's length or an optional's presence changes, its parts appear or vanish too. Only the first change
    // of such an argument is reported.
    if (!changed.insert(now.argument).second && now.items != before.items) return;
    changes.push_back(before.value == now.value ? now.subject + " differs"
                                                : fmt::format("{} {} -> {}", now.subject, before.value, now.value));
  };
  const auto absent = [](const Fact& fact) { return Fact{fact.subject, fact.argument, "none"}; };
  for (const Fact& fact : facts_) {
    const auto before = std::ranges::find(earlier.facts_, fact.subject, &Fact::subject);
    compare(before != earlier.facts_.end() ? *before : absent(fact), fact);
  }
  for (const Fact& fact : earlier.facts_) {
    if (std::ranges::find(facts_, fact.subject, &Fact::subject) == facts_.end()) compare(fact, absent(fact));
  }
  return changes;
}

}  // namespace kiln::runtime
