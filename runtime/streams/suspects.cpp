#include "runtime/streams/suspects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace kiln::runtime {

void Suspects::add(const KernelName& name, StreamId stream) {
  const std::scoped_lock lock(mutex_);
  auto* entry =
      std::ranges::find_if(entries_, [&](const Entry& each) { return each.name == name && each.stream == stream; });
  if (entry == entries_.end()) {
    entry = std::ranges::min_element(entries_, {}, &Entry::launch);
    last_forgotten_ = std::max(last_forgotten_, entry->launch);
    *entry = {name, stream};
  }
  entry->launch = ++launches_;
}

u64 Suspects::mark() {
  const std::scoped_lock lock(mutex_);
  return launches_;
}

void Suspects::acquit(StreamId stream, u64 mark) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.launch <= mark && (stream == StreamId::own || stream == entry.stream)) entry.launch = 0;
  }
  if (stream == StreamId::own && last_forgotten_ <= mark) last_forgotten_ = 0;
}

std::string Suspects::describe() {
  const std::scoped_lock lock(mutex_);
  std::ranges::sort(entries_, {}, &Entry::launch);
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.launch == 0) continue;
    const std::string quoted = fmt::format("{:?}", *entry.name);
    if (std::ranges::find(names, quoted) == names.end()) names.push_back(quoted);
  }
  if (names.empty()) return "";
  return fmt::format("launched since the last wait: kernel{} {}{}", names.size() > 1 ? "s" : "", fmt::join(names, ", "),
                     last_forgotten_ != 0 ? ", and others before them" : "");
}

void Suspects::blame(const DeviceError& error) {
  const std::string names = describe();
  if (names.empty()) throw DeviceError(error);
  throw DeviceError(fmt::format("{}; {}", error.what(), names));
}

}  // namespace kiln::runtime
