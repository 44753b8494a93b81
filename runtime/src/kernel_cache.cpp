#include "kernel_cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace kiln::runtime {
namespace {

u64 hash_of(const Request& request) {
  const std::span<const u64> key = request.key.span();
  return XXH3_64bits(key.data(), key.size_bytes()) ^ XXH3_64bits(request.name.data(), request.name.size());
}

}  // namespace

struct KernelCache::Entry {
  enum class State : u8 { pending, ready, failed };

  explicit Entry(const Request& request)
      : name(request.name), key(request.key.span().begin(), request.key.span().end()) {
    for (const KeyObject& object : request.key_objects.span()) objects.push_back(object.copy(object.value));
  }

  // Equal words mean the same kernel function, so the objects then have the same types.
  [[nodiscard]] bool matches(const Request& request) const {
    const auto same = [](const KeyObject& theirs, const auto& ours) { return theirs.equal(theirs.value, ours.get()); };
    return std::ranges::equal(request.key.span(), key) && request.name == name &&
           std::ranges::equal(request.key_objects.span(), objects, same);
  }

  std::string name;
  std::vector<u64> key;
  std::vector<std::shared_ptr<const void>> objects;

  std::mutex compiling;
  std::atomic<State> state{State::pending};
  CachedKernel kernel;
};

KernelCache::Entries::const_iterator KernelCache::locate(const Request& request, u64 hash) const {
  const auto [first, last] = entries_.equal_range(hash);
  const auto found = std::find_if(first, last, [&](const auto& pair) { return pair.second->matches(request); });
  return found != last ? found : entries_.end();
}

const CachedKernel* KernelCache::find(const Request& request) const {
  const u64 hash = hash_of(request);
  const std::shared_lock lock(mutex_);
  const auto found = locate(request, hash);
  return found != entries_.end() && found->second->state == Entry::State::ready ? &found->second->kernel : nullptr;
}

std::shared_ptr<KernelCache::Entry> KernelCache::find_or_insert(const Request& request, u64 hash) {
  const std::scoped_lock lock(mutex_);
  const auto found = locate(request, hash);
  return found != entries_.end() ? found->second : entries_.emplace(hash, std::make_shared<Entry>(request))->second;
}

const CachedKernel& KernelCache::find_or_compile(const Request& request, const std::function<CachedKernel()>& compile) {
  const u64 hash = hash_of(request);
  while (true) {
    const std::shared_ptr<Entry> entry = find_or_insert(request, hash);
    const std::scoped_lock compiling(entry->compiling);
    if (entry->state == Entry::State::ready) return entry->kernel;
    // The error named the other thread's launch, and its cause may have passed: try again.
    if (entry->state == Entry::State::failed) continue;

    try {
      entry->kernel = compile();
    } catch (...) {
      entry->state = Entry::State::failed;
      const std::scoped_lock lock(mutex_);
      const auto [first, last] = entries_.equal_range(hash);
      entries_.erase(std::find_if(first, last, [&](const auto& pair) { return pair.second == entry; }));
      throw;
    }
    compiles_.fetch_add(1, std::memory_order_relaxed);
    entry->state = Entry::State::ready;
    return entry->kernel;
  }
}

}  // namespace kiln::runtime
