#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include "support/os/exit_guard.hpp"
#include <kiln/support/isolated.hpp>

#include <string>
#include <string_view>
#include <vector>
#include "support/os/memory.hpp"

// The vendors' compilers, each opened on first use. A function throws an `Error` that says why if its library is
// missing, and one with the vendor's log if the source is at fault.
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

struct NvrtcAbilities {
  int major_version;
  std::vector<int> architectures;  // Ascending, with 90 for sm_90.
};

const NvrtcAbilities& nvrtc_abilities();
std::string nvrtc_identity();
std::string run_nvrtc(const VendorSource& source, const GpuOptions& options);

// By nvJitLink, which holds `ptxas`. `report` takes what that says of registers and memory.
std::string assemble_ptx(const std::string& ptx, const std::string& arch, std::string* report = nullptr);

struct NvidiaUsage {
  std::uint32_t cube_units;
  std::uint32_t registers;
  std::uint64_t shared_bytes;
};

// By the toolkit's occupancy calculator, such as "75%: 6 cubes on a multiprocessor, limited by registers".
std::string nvidia_occupancy(const GpuTarget& target, const NvidiaUsage& usage);

// How many units a multiprocessor of this architecture holds.
std::uint32_t nvidia_resident_units(const std::string& arch);

void check_hiprtc_knows(const std::string& arch);
std::string hiprtc_identity();
std::string run_hiprtc(const VendorSource& source, const GpuOptions& options);

// The settings and the compilers that decide what a target makes of a function.
std::string identity_of(const GpuTarget& target);

// The newest architecture that LLVM writes PTX for, up to `capability`.
int newest_nvptx_architecture(int capability);

}  // namespace kiln::codegen
