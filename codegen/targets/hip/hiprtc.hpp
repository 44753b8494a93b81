#pragma once

#include <string>
#include <vector>

#include "codegen/emit/vendor_compiler.hpp"
#include "support/environment.hpp"

// HIPRTC, which is opened on first use. A function throws an `Error` that says why if the library is missing, and one
// with AMD's log if the source is at fault.
namespace kiln::codegen::hip {

// Where a file or folder of ROCm may be.
inline std::vector<std::string> rocm_paths(std::string_view inside) {
  return support::search_paths({support::environment("ROCM_PATH"), "/opt/rocm"}, inside);
}

// What a HIP compiler must be given with kiln's source. Regions nest deeper than clang allows by default. Vectorising a
// loop gains next to nothing on a GPU, and LLVM 19 can crash on the masks that it makes.
inline std::vector<std::string> required_options() { return {"-fbracket-depth=1024", "-fno-vectorize"}; }

void check_hiprtc_knows(const std::string& arch);
std::string hiprtc_identity();

// Gives a code object.
std::string run_hiprtc(const VendorSource& source, const std::string& arch);

}  // namespace kiln::codegen::hip
