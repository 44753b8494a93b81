// Takes the place of hiprtc.cpp in a build without HIP's headers.

#include "codegen/targets/hip/hiprtc.hpp"

namespace kiln::codegen::hip {
namespace {

[[noreturn]] void refuse() { throw Error("kiln was built with KILN_HIP off; it needs HIP's headers"); }

}  // namespace

void check_hiprtc_knows(const std::string& /*arch*/) { refuse(); }
std::string hiprtc_identity() { refuse(); }
std::string run_hiprtc(const VendorSource& /*source*/, const std::string& /*arch*/) { refuse(); }

}  // namespace kiln::codegen::hip
