#pragma once

#include <kiln/runtime/request.hpp>

#include <array>
#include <map>
#include <shared_mutex>

#include "support/os/shared_library.hpp"

namespace kiln::runtime {

// Completes the keys that do not identify a kernel by themselves, with a digest of what the kernel records. That is so
// in two cases:
//
// - A comptime value's type hides what it holds. The kernel is then traced at each launch.
// - The key has the address of a function in a shared library. A plug-in may be unloaded, and another version of it
//   loaded at the same address, so the kernel is traced again whenever the process has loaded any library.
class TraceDigests {
 public:
  void complete(Request& request, const KernelSource& source) {
    if (request.key.unseen() > 0 || !is_permanent(request.key.functions())) [[unlikely]]
      add_digest(request, source);
  }

 private:
  [[nodiscard]] bool is_permanent(std::span<const std::uintptr_t> functions) const {
    for (const std::uintptr_t address : functions) {  // NOLINT(*-use-anyofallof)
      if (!permanent_[0].holds(address) && !permanent_[1].holds(address)) return false;
    }
    return true;
  }

  void add_digest(Request& request, const KernelSource& source);
  Digest remembered_digest(const Request& request, const KernelSource& source);

  std::array<support::AddressRange, 2> permanent_ = support::permanent_code();
  std::shared_mutex mutex_;
  u64 loads_ = 0;                   // How many libraries the process had loaded when `known_` was started.
  std::map<Digest, Digest> known_;  // From a key's digest to its trace's.
};

}  // namespace kiln::runtime
