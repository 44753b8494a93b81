#pragma once

#include <kiln/support/isolated.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "support/os/exit_guard.hpp"
#include "support/os/memory.hpp"

// What NVRTC, nvJitLink and HIPRTC have in common.
namespace kiln::codegen {

struct VendorSource {
  std::string_view name;  // For the log.
  const std::string& text;
  std::vector<std::string> options{};
  std::string* log = nullptr;  // Takes what a compile that succeeds has to say.
};

// Calls `compile`, which gives `source` to a vendor's compiler. Like LLVM, those recurse deeply, depend on the
// floating-point mode, have static variables, and may not survive a failed allocation.
template <class Compile>
auto using_vendor_compiler(std::string_view source, const Compile& compile) {
  constexpr std::size_t kLeastMemory = std::size_t{64} << 20;
  constexpr std::size_t kMemoryPerByte = 512;
  const support::ExitGuard no_exit(support::ExitGuard::Statics::created);
  return support::isolated(source.size() / 8, [&] {
    support::require_memory(kLeastMemory + (source.size() * kMemoryPerByte));
    return compile();
  });
}

}  // namespace kiln::codegen
