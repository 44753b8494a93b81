#pragma once

#include <kiln/codegen/entry_point.hpp>
#include <kiln/codegen/target.hpp>

#include <string>
#include <vector>

#include "codegen/emit/vendor_compiler.hpp"
#include "support/environment.hpp"

// The parts of the CUDA toolkit that kiln calls, each opened on first use. A function throws an `Error` that says why
// if its library is missing, and one with NVIDIA's log if the source is at fault.
namespace kiln::codegen::cuda {

// Where a file or folder of the toolkit may be.
inline std::vector<std::string> toolkit_paths(std::string_view inside) {
  return support::search_paths(
      {support::environment("CUDA_HOME"), support::environment("CUDA_PATH"), "/usr/local/cuda"}, inside);
}

struct NvrtcAbilities {
  int major_version;
  std::vector<int> architectures;  // Ascending, with 90 for sm_90.
};

const NvrtcAbilities& nvrtc_abilities();
std::string nvrtc_identity();

// Gives a cubin at `Stage::binary`, and otherwise PTX.
std::string run_nvrtc(const VendorSource& source, const std::string& arch, Stage stage = Stage::binary);

// By nvJitLink, which holds `ptxas`. `report` takes what that says of registers and memory.
std::string assemble_ptx(const std::string& ptx, const std::string& arch, std::string* report = nullptr);

struct Usage {
  std::uint32_t cube_units;
  std::uint32_t registers;
  std::uint64_t shared_bytes;
};

// By the toolkit's occupancy calculator, such as "75%: 48 of 64 planes on a multiprocessor, limited by registers".
std::string occupancy(const Target& target, const Usage& usage);

}  // namespace kiln::codegen::cuda
