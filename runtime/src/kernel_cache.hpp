#pragma once

#include <kiln/runtime/request.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <unordered_map>

#include "device.hpp"
#include "narrow_uses.hpp"
#include "reports.hpp"

namespace kiln::runtime {

struct CachedKernel {
  std::shared_ptr<const DeviceKernel> code;
  NarrowUses narrow_uses;
  std::shared_ptr<const ir::ReportLog> report_log;
};

// One client's compiled kernels, by the name and the key of their requests. Keys are compared in full.
class KernelCache {
 public:
  // Gives nothing until the kernel has been compiled. Does not use the heap. The result lasts as long as the cache.
  [[nodiscard]] const CachedKernel* find(const Request& request) const;

  // Calls `compile` unless another thread does so first and succeeds; then it waits for that one. Other kernels are
  // found and compiled meanwhile. A failure leaves nothing behind.
  const CachedKernel& find_or_compile(const Request& request, const std::function<CachedKernel()>& compile);

  [[nodiscard]] u64 compiles() const { return compiles_.load(std::memory_order_relaxed); }

 private:
  struct Entry;
  using Entries = std::unordered_multimap<u64, std::shared_ptr<Entry>>;

  [[nodiscard]] Entries::const_iterator locate(const Request& request, u64 hash) const;
  std::shared_ptr<Entry> find_or_insert(const Request& request, u64 hash);

  mutable std::shared_mutex mutex_;
  Entries entries_;
  std::atomic<u64> compiles_{0};
};

}  // namespace kiln::runtime
