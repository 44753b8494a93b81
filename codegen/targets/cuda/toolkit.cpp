#include "codegen/targets/cuda/toolkit.hpp"

#include <fmt/format.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <memory>

#include "codegen/emit/rtc.hpp"
#include "support/os/shared_library.hpp"

namespace kiln::codegen::cuda {
namespace {

support::SharedLibrary open_from_toolkit(const char* variable, const std::string& name) {
  std::vector<std::string> folders = toolkit_paths("lib64");
  for (std::string& folder : toolkit_paths("lib")) folders.push_back(std::move(folder));
  return {variable, support::library_paths({name + ".so.13", name + ".so.12"}, folders)};
}

support::SharedLibrary open_nvrtc() {
  support::SharedLibrary library = open_from_toolkit("KILN_NVRTC_LIBRARY", "libnvrtc");
  int major = 0;
  int minor = 0;
  KILN_FIND(library, nvrtcVersion)(&major, &minor);
  library.preload_sibling(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  return library;
}

struct Nvrtc {
  using Program = nvrtcProgram;
  static constexpr std::string_view kName = "NVRTC";

  static const Nvrtc& get() {
    static const Nvrtc api;
    return api;
  }

  support::SharedLibrary library = open_nvrtc();
  decltype(&nvrtcCreateProgram) create = KILN_FIND(library, nvrtcCreateProgram);
  decltype(&nvrtcDestroyProgram) destroy = KILN_FIND(library, nvrtcDestroyProgram);
  decltype(&nvrtcCompileProgram) compile = KILN_FIND(library, nvrtcCompileProgram);
  decltype(&nvrtcGetProgramLogSize) log_size = KILN_FIND(library, nvrtcGetProgramLogSize);
  decltype(&nvrtcGetProgramLog) log = KILN_FIND(library, nvrtcGetProgramLog);
  decltype(&nvrtcGetErrorString) error_string = KILN_FIND(library, nvrtcGetErrorString);
};

NvrtcAbilities ask_abilities(const support::SharedLibrary& library) {
  NvrtcAbilities abilities{};
  int minor = 0;
  int count = 0;
  KILN_FIND(library, nvrtcVersion)(&abilities.major_version, &minor);
  KILN_FIND(library, nvrtcGetNumSupportedArchs)(&count);
  abilities.architectures.resize(count);
  KILN_FIND(library, nvrtcGetSupportedArchs)(abilities.architectures.data());
  return abilities;
}

}  // namespace

const NvrtcAbilities& nvrtc_abilities() {
  static const NvrtcAbilities abilities = ask_abilities(Nvrtc::get().library);
  return abilities;
}

std::string nvrtc_identity() { return Nvrtc::get().library.identity(); }

std::string run_nvrtc(const VendorSource& source, const std::string& arch, Stage stage) {
  const Nvrtc& api = Nvrtc::get();
  if (stage == Stage::binary) {
    return RtcProgram(api, source, "--gpu-architecture=" + arch)
        .output(KILN_FIND(api.library, nvrtcGetCUBINSize), KILN_FIND(api.library, nvrtcGetCUBIN));
  }
  return without_terminator(RtcProgram(api, source, "--gpu-architecture=compute_" + arch.substr(3))
                                .output(KILN_FIND(api.library, nvrtcGetPTXSize), KILN_FIND(api.library, nvrtcGetPTX)));
}

std::string assemble_ptx(const std::string& ptx, const std::string& arch, std::string* report) {
  static const support::SharedLibrary library = open_from_toolkit("KILN_NVJITLINK_LIBRARY", "libnvJitLink");
  nvJitLinkHandle handle = nullptr;
  const auto destroy = [](nvJitLinkHandle* made) {
    if (*made != nullptr) KILN_FIND(library, nvJitLinkDestroy)(made);
  };
  const std::unique_ptr<nvJitLinkHandle, decltype(destroy)> owner(&handle);
  const auto check = [&](nvJitLinkResult result) {
    if (result == NVJITLINK_SUCCESS) return;
    const std::string log = handle == nullptr ? ""
                                              : fetch(handle, KILN_FIND(library, nvJitLinkGetErrorLogSize),
                                                      KILN_FIND(library, nvJitLinkGetErrorLog));
    throw Error(fmt::format("nvJitLink cannot assemble PTX for {}: error {}\n{}", arch, static_cast<int>(result),
                            without_terminator(log)));
  };
  const std::string target = "-arch=" + arch;
  std::vector options{target.c_str(), "-no-cache"};
  if (ptx.find("\t.loc\t") != std::string::npos) options.push_back("-lineinfo");
  if (report != nullptr) options.push_back("-Xptxas=-v");
  check(KILN_FIND(library, nvJitLinkCreate)(&handle, static_cast<std::uint32_t>(options.size()), options.data()));
  check(KILN_FIND(library, nvJitLinkAddData)(handle, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1, "kernel"));
  check(KILN_FIND(library, nvJitLinkComplete)(handle));
  if (report != nullptr)
    *report = fetch(handle, KILN_FIND(library, nvJitLinkGetInfoLogSize), KILN_FIND(library, nvJitLinkGetInfoLog));
  return fetch(handle, KILN_FIND(library, nvJitLinkGetLinkedCubinSize), KILN_FIND(library, nvJitLinkGetLinkedCubin));
}

}  // namespace kiln::codegen::cuda
