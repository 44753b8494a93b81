#include "runtime/cache/kernel_cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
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
  explicit Entry(const Request& request)
      : hash(hash_of(request)), name(request.name), key(request.key.span().begin(), request.key.span().end()) {}

  [[nodiscard]] bool matches(const Request& request) const {
    return std::ranges::equal(request.key.span(), key) && request.name == name;
  }

  u64 hash;
  std::string name;
  std::vector<u64> key;

  Kernel kernel;  // Null while it is claimed.
  std::atomic<u64> last_used{0};
};

KernelCache::KernelCache(std::size_t capacity) : capacity_(capacity) {}
KernelCache::~KernelCache() = default;

KernelCache::Entry* KernelCache::locate(const Request& request) const {
  const auto [first, last] = entries_.equal_range(hash_of(request));
  const auto found = std::find_if(first, last, [&](const auto& pair) { return pair.second->matches(request); });
  return found != last ? found->second.get() : nullptr;
}

KernelCache::Entries::node_type KernelCache::extract(const Entry& entry) {
  const auto [first, last] = entries_.equal_range(entry.hash);
  return entries_.extract(std::find_if(first, last, [&](const auto& pair) { return pair.second.get() == &entry; }));
}

KernelCache::Kernel KernelCache::find(const Request& request) const {
  const std::shared_lock lock(mutex_);
  Entry* entry = locate(request);
  if (entry == nullptr) return nullptr;
  if (entry->last_used.load(std::memory_order_relaxed) != clock_)
    entry->last_used.store(clock_, std::memory_order_relaxed);
  return entry->kernel;
}

std::optional<KernelCache::Claim> KernelCache::try_to_claim(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (locate(request) != nullptr) return {};
  return Claim(*this, *entries_.emplace(hash_of(request), std::make_unique<Entry>(request))->second);
}

KernelCache::Kernel KernelCache::await(const Request& request) {
  std::shared_lock lock(mutex_);
  const Entry* entry = nullptr;
  claim_ended_.wait(lock, [&] {
    entry = locate(request);
    return entry == nullptr || entry->kernel;
  });
  return entry == nullptr ? nullptr : entry->kernel;
}

std::size_t KernelCache::size() const {
  const std::shared_lock lock(mutex_);
  return ready_;
}

// Unloading a kernel may wait for the device, so it is left until the lock is released.
void KernelCache::Claim::fulfil(Kernel kernel) {
  Entries::node_type evicted;
  const std::scoped_lock lock(cache_->mutex_);
  if (cache_->ready_ == cache_->capacity_) {
    const auto age = [](const auto& pair) { return pair.second->kernel ? pair.second->last_used.load() : UINT64_MAX; };
    evicted = cache_->entries_.extract(std::ranges::min_element(cache_->entries_, {}, age));
  } else {
    ++cache_->ready_;
  }
  entry_->kernel = std::move(kernel);
  std::exchange(entry_, nullptr)->last_used = cache_->clock_ + 1;
  cache_->clock_ += 2;
  cache_->claim_ended_.notify_all();
}

KernelCache::Claim::~Claim() {
  if (entry_ == nullptr) return;
  const std::scoped_lock lock(cache_->mutex_);
  cache_->extract(*entry_);
  cache_->claim_ended_.notify_all();
}

}  // namespace kiln::runtime
