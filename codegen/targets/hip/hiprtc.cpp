#include "codegen/targets/hip/hiprtc.hpp"

#include "support/os/shared_library.hpp"

#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif
#include <hip/hiprtc.h>

#include <mutex>
#include <set>

#include "codegen/emit/rtc.hpp"

namespace kiln::codegen::hip {
namespace {

struct Hiprtc {
  using Program = hiprtcProgram;
  static constexpr std::string_view kName = "HIPRTC";

  // It brings an LLVM and a C++ library, which would clash with those of the process.
  support::SharedLibrary library{"KILN_HIPRTC_LIBRARY",
                                 support::library_paths({"libhiprtc.so.7", "libhiprtc.so.6"}, rocm_paths("lib")),
                                 support::SharedLibrary::Linking::isolated};
  decltype(&hiprtcCreateProgram) create = KILN_FIND(library, hiprtcCreateProgram);
  decltype(&hiprtcDestroyProgram) destroy = KILN_FIND(library, hiprtcDestroyProgram);
  decltype(&hiprtcCompileProgram) compile = KILN_FIND(library, hiprtcCompileProgram);
  decltype(&hiprtcGetProgramLogSize) log_size = KILN_FIND(library, hiprtcGetProgramLogSize);
  decltype(&hiprtcGetProgramLog) log = KILN_FIND(library, hiprtcGetProgramLog);
  decltype(&hiprtcGetErrorString) error_string = KILN_FIND(library, hiprtcGetErrorString);
};

// The compiler itself, which HIPRTC's first program loads.
support::SharedLibrary comgr_of(const Hiprtc& api) {
  hiprtcProgram program = nullptr;
  if (api.create(&program, "", "empty", 0, nullptr, nullptr) == HIPRTC_SUCCESS) api.destroy(&program);
  return api.library.helper({"libamd_comgr.so.3", "libamd_comgr.so.2"});
}

// HIPRTC's version number says nothing of its age.
std::set<std::string> ask_architectures(const Hiprtc& api) {
  const support::SharedLibrary comgr = comgr_of(api);
  std::size_t count = 0;
  KILN_FIND(comgr, amd_comgr_get_isa_count)(&count);
  std::set<std::string> names;
  for (std::size_t index = 0; index < count; ++index) {
    const char* name = "";
    KILN_FIND(comgr, amd_comgr_get_isa_name)(index, &name);
    const std::string_view triple = name;
    names.emplace(triple.substr(triple.find("--") + 2));
  }
  return names;
}

// The library, for one thread at a time.
class HiprtcLock {
 public:
  HiprtcLock() : lock_(mutex()), api_(&open()) { api_->library.enter_isolated(); }

  [[nodiscard]] const Hiprtc& api() const { return *api_; }

  // HIPRTC would kill the process.
  void check_knows(const std::string& arch) const {
    static const std::set<std::string> known = ask_architectures(*api_);
    if (!known.contains(arch)) throw Error(fmt::format("this HIPRTC does not know the architecture {}", arch));
  }

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }

  static const Hiprtc& open() {
    static const Hiprtc api;
    return api;
  }

  std::scoped_lock<std::mutex> lock_;
  const Hiprtc* api_;
};

}  // namespace

void check_hiprtc_knows(const std::string& arch) { HiprtcLock().check_knows(arch); }

std::string hiprtc_identity() {
  const HiprtcLock lock;
  return lock.api().library.identity() + " " + comgr_of(lock.api()).identity();
}

std::string run_hiprtc(const VendorSource& source, const std::string& arch) {
  for (const std::string& option : source.options) {
    if (option.starts_with("--offload-arch") || option.starts_with("--gpu-architecture") ||
        option.starts_with("-mllvm")) {
      throw Error(fmt::format("{} cannot be given: HIPRTC ends the process on a value that it does not know", option));
    }
  }
  const HiprtcLock lock;
  lock.check_knows(arch);
  const Hiprtc& api = lock.api();
  return RtcProgram(api, source, "--offload-arch=" + arch)
      .output(KILN_FIND(api.library, hiprtcGetCodeSize), KILN_FIND(api.library, hiprtcGetCode));
}

}  // namespace kiln::codegen::hip
