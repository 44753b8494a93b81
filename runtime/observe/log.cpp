#include "runtime/observe/log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/client/client_state.hpp"
#include "support/quantities.hpp"

namespace kiln::runtime {
namespace {

constexpr std::size_t kMaxNames = 1024;
constexpr std::size_t kMaxVariants = 64;  // Of one name.

struct History {
  struct Entry {
    Variant variant;
    std::string place;
  };

  std::mutex mutex;
  std::map<std::string, std::deque<Entry>> by_name;  // The newest is first.
};

std::string place_of(const Request& request) {
  const detail::SourceLine at = request.launched_at;
  return at.line == 0 ? "" : fmt::format("{}:{}", at.file, at.line);
}

std::string subject_of(const ClientState& state, const Request& request) {
  const std::string place = place_of(request);
  return fmt::format("{}{}kernel {:?} on {}", place, place.empty() ? "" : ": ", request.name,
                     state.device->properties().name);
}

bool is_power_of_ten(u64 number) {
  while (number % 10 == 0) number /= 10;
  return number == 1;
}

}  // namespace

LoggedMiss::LoggedMiss(const ClientState& state, const Request& request, bool in_pieces)
    : name_(request.name),
      place_(place_of(request)),
      subject_(subject_of(state, request)),
      variant_(state, request, in_pieces) {}

// Returns why the kernel had to be compiled again, or an empty string if it is the first of its name.
std::string LoggedMiss::compare_and_remember() const {
  const support::ForkBarrier no_fork;
  static History& history = *new History;  // A static client may compile during `exit`.
  const std::scoped_lock lock(history.mutex);
  if (history.by_name.size() == kMaxNames && !history.by_name.contains(name_))
    history.by_name.erase(history.by_name.begin());
  std::deque<History::Entry>& earlier = history.by_name[name_];

  const History::Entry* nearest = nullptr;
  std::vector<std::string> fewest;
  for (const History::Entry& entry : earlier) {
    std::vector<std::string> changes = variant_.changes_since(entry.variant);
    if (nearest != nullptr && changes.size() >= fewest.size()) continue;
    nearest = &entry;
    fewest = std::move(changes);
  }
  std::string why;
  if (nearest != nullptr && fewest.empty()) {
    why = "it was dropped from memory to make room; raise ClientOptions::max_kernels";
  } else if (nearest != nullptr) {
    why = fmt::format("since {}: {}", nearest->place.empty() ? "an earlier launch" : nearest->place,
                      fmt::join(fewest, "; "));
  }
  earlier.push_front({variant_, place_});
  if (earlier.size() > kMaxVariants) earlier.pop_back();
  return why;
}

void LoggedMiss::write(bool was_on_disk, Seconds tracing, Seconds rest) const {
  const std::string why = compare_and_remember();
  const std::string_view what = was_on_disk   ? "loaded from the disk cache"
                                : why.empty() ? "compiled"
                                              : "compiled again";
  write_note(fmt::format("{}: {} in {} ({} to trace){}{}", subject_, what, support::duration_text(tracing + rest),
                         support::duration_text(tracing), why.empty() ? "" : "; ", why));
}

void log_hit(const ClientState& state, const Request& request, const Launchable& kernel) {
  const u64 hits = ++kernel.logged_hits;
  if (is_power_of_ten(hits)) write_note(fmt::format("{}: found in memory (hit {})", subject_of(state, request), hits));
}

void write_note(std::string_view text) {
  const std::string line = fmt::format("kiln: {}\n", text);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace kiln::runtime
