// Takes the place of toolkit.cpp and occupancy.cpp in a build without the toolkit's headers.

#include "codegen/targets/cuda/toolkit.hpp"

namespace kiln::codegen::cuda {
namespace {

[[noreturn]] void refuse() { throw Error("kiln was built with KILN_CUDA off; it needs the CUDA toolkit's headers"); }

}  // namespace

const NvrtcAbilities& nvrtc_abilities() { refuse(); }
std::string nvrtc_identity() { refuse(); }
std::string run_nvrtc(const VendorSource& /*source*/, const std::string& /*arch*/, Stage /*stage*/) { refuse(); }
std::string assemble_ptx(const std::string& /*ptx*/, const std::string& /*arch*/, std::string* /*report*/) { refuse(); }
std::string occupancy(const Target& /*target*/, const Usage& /*usage*/) { refuse(); }

}  // namespace kiln::codegen::cuda
