#include "codegen/explain/transcript.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "codegen/explain/emulation.hpp"
#include "codegen/explain/file_names.hpp"

namespace kiln::codegen {
namespace {

bool is_same(const ir::Listing& a, const ir::Listing& b) {
  const auto line = [](ir::Location place) { return std::pair(place.file, place.line); };
  return a.text == b.text && std::ranges::equal(a.origins, b.origins, {}, line, line);
}

// The test of a `for` becomes an `if` on the loop's line.
bool is_branch(const ir::Node& node) { return node.op == ir::Op::if_ || node.op == ir::Op::for_; }

auto key_of(const ir::Node& node) { return std::tuple(node.location.file, node.location.line, is_branch(node)); }

}  // namespace

std::string_view Remark::kind_name() const {
  constexpr auto kNames =
      std::to_array<std::string_view>({"uncoalesced", "bank conflict", "gather", "scatter", "divergent", "emulated",
                                       "local memory", "bounds check", "contended", "memory order", "hot"});
  return kNames.at(static_cast<std::size_t>(kind));
}

Transcript::Transcript(ir::Function function, bool keeps_passes)
    : real_paths_(function.files), keeps_passes_(keeps_passes) {
  for (std::size_t file = 0; file < function.files.size(); ++file) function.files[file] = plain_file_name(file);
  const ir::PassObserver observer = watch(function);
  prepared_ = ir::prepare(std::move(function), observer);
  walk(prepared_, [&](ir::Id, const ir::Node& node) {
    if (is_branch(node) || is_access(node.op)) authored_.insert(key_of(node));
  });
}

std::string Transcript::with_real_paths(std::string message) const {
  for (std::size_t file = 0; file < real_paths_.size(); ++file) {
    const std::string plain = plain_file_name(file);
    for (std::size_t at = message.find(plain); at != std::string::npos;
         at = message.find(plain, at + real_paths_[file].size()))
      message.replace(at, plain.size(), real_paths_[file]);
  }
  return message;
}

bool Transcript::is_authored(const ir::Node& node) const { return authored_.contains(key_of(node)); }

void Transcript::remark(ir::Location location, Remark::Kind kind, std::string text, double extra) {
  double& kept = remarks[{LineId::of(location), kind, std::move(text)}].extra;
  kept = std::max(kept, extra);
}

void Transcript::remark(ir::Location location, Remark::Kind kind, std::string text) {
  const LineId line = LineId::of(location);
  const auto [entry, is_new] = remarks.try_emplace({line, kind, std::move(text)});
  if (!is_new) return;
  entry->second.idling = workload->idling_at(line);
  const auto plain = workload->plain_costs().find(line);
  if (kind != Remark::Kind::divergent && plain != workload->plain_costs().end()) entry->second.extra = plain->second;
}

ir::PassObserver Transcript::watch(const ir::Function& start, std::string copy) {
  const auto listing_of = [this](const ir::Function& function, const std::shared_ptr<const ir::Listing>& last) {
    if (!keeps_passes_) return last;
    ir::Listing listing = list(function);
    return last && is_same(*last, listing) ? last : std::make_shared<const ir::Listing>(std::move(listing));
  };
  return [=, this, copy = std::move(copy), counts = OperationCounts(start),
          last = listing_of(start, passes.empty() ? nullptr : passes.back().after)](
             std::string_view pass, const ir::Function& function) mutable {
    const OperationCounts before = std::exchange(counts, OperationCounts(function));
    if (pass.starts_with("expand_")) remark_on_expansion(before, counts, *this);
    if (!keeps_passes_) return;
    passes.push_back({copy.empty() ? std::string(pass) : fmt::format("{}: {}", copy, pass), last});
    passes.back().after = last = listing_of(function, last);
  };
}

Transcript::Figure shared_memory_figure(std::uint64_t bytes) {
  return {"shared memory", fmt::format("{} bytes", bytes)};
}

void explain_source(Transcript::Code source, std::uint64_t shared_bytes, std::string_view driver,
                    Transcript& transcript) {
  transcript.code.push_back(std::move(source));
  transcript.resources = {shared_memory_figure(shared_bytes)};
  transcript.resources_by = "kiln";
  transcript.gaps.push_back(
      fmt::format("{} makes the machine code, and so decides the registers and the occupancy.", driver));
}

ir::PassObserver watch(Transcript* transcript, const ir::Function& start, std::string copy) {
  return transcript != nullptr ? transcript->watch(start, std::move(copy)) : nullptr;
}

}  // namespace kiln::codegen
