#pragma once

#include <kiln/runtime/request.hpp>

#include <condition_variable>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <unordered_map>
#include <utility>

#include "runtime/launch/launchable.hpp"

namespace kiln::runtime {

// One client's compiled kernels, by the name and the key of their requests. Keys are compared in full. Past its
// capacity, it lets go of those that have gone unused for longest; a launch that is pending has its own hold.
class KernelCache {
  struct Entry;

 public:
  using Kernel = std::shared_ptr<const Launchable>;

  // The turn to compile one kernel, on any thread. If it is given up, the next who wants the kernel gets the turn.
  class Claim {
   public:
    Claim(Claim&& other) noexcept : cache_(other.cache_), entry_(std::exchange(other.entry_, nullptr)) {}
    Claim& operator=(Claim&&) = delete;
    ~Claim();

    void fulfil(Kernel kernel);

   private:
    friend KernelCache;
    Claim(KernelCache& cache, Entry& entry) : cache_(&cache), entry_(&entry) {}

    KernelCache* cache_;
    Entry* entry_;
  };

  explicit KernelCache(std::size_t capacity);
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache();

  // Null until the kernel has been compiled. Does not use the heap.
  [[nodiscard]] Kernel find(const Request& request) const;

  // Nothing if the kernel is there, or claimed.
  std::optional<Claim> try_to_claim(const Request& request);

  // Returns when the kernel is not claimed, and gives it if it is there.
  Kernel await(const Request& request);

  [[nodiscard]] std::size_t size() const;

 private:
  using Entries = std::unordered_multimap<u64, std::unique_ptr<Entry>>;

  [[nodiscard]] Entry* locate(const Request& request) const;
  Entries::node_type extract(const Entry& entry);

  std::size_t capacity_;
  mutable std::shared_mutex mutex_;
  std::condition_variable_any claim_ended_;
  Entries entries_;
  std::size_t ready_ = 0;
  u64 clock_ = 0;  // Ticks only when a kernel is added, so that a hit seldom writes.
};

}  // namespace kiln::runtime
