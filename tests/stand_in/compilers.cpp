// Stands in for NVRTC and HIPRTC.
#include <amd_comgr.h>
#include <hip/hiprtc.h>
#include <nlohmann/json.hpp>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <span>

#include "tests/stand_in/image.hpp"
#include "tests/stand_in/program.hpp"

namespace {

constexpr std::array kNvidia{75, 80, 90};
constexpr std::array kAmd{"amdgcn-amd-amdhsa--gfx90a", "amdgcn-amd-amdhsa--gfx1100"};

std::string metadata_of(const stand_in::Compiled& compiled) {
  const stand_in::Program program(compiled.object);
  nlohmann::json kernels;
  for (const std::string& name : compiled.kernels) {
    const stand_in::Kernel& kernel = *program.kernel(name);
    nlohmann::json arguments;
    for (unsigned index = 0; index < kernel.count; ++index) {
      arguments.push_back(
          {{".offset", kernel.offsets[index]}, {".size", kernel.sizes[index]}, {".value_kind", "by_value"}});
    }
    arguments.push_back({{".offset", 4096}, {".size", 4}, {".value_kind", "hidden_block_count_x"}});
    kernels.push_back({{".name", name}, {".args", arguments}});
  }
  std::string bytes;
  nlohmann::json::to_msgpack({{"amdhsa.kernels", kernels}}, bytes);
  return bytes;
}

struct Job {
  bool compile(std::span<const char* const> options, bool is_hip) {
    std::vector<std::string> definitions;
    if (is_hip) definitions.emplace_back("-DSTAND_IN_HIP");
    std::string arch;
    for (const std::string option : options) {
      if (option.starts_with("-D")) definitions.push_back(option);
      if (option.starts_with(is_hip ? "--offload-arch=" : "--gpu-architecture="))
        arch = option.substr(option.find('=') + 1);
    }
    if (is_hip && std::ranges::none_of(kAmd, [&](std::string_view known) { return known.ends_with("--" + arch); }))
      std::abort();  // As HIPRTC does.
    const stand_in::Compiled compiled = stand_in::compile(source, definitions);
    log = compiled.log + '\0';
    if (compiled.object.empty()) return false;
    if (arch.starts_with("compute_")) {
      ptx = stand_in::wrap({"sm_" + arch.substr(8), compiled.object, true}) + '\0';
    } else {
      binary = stand_in::wrap({arch, compiled.object}, is_hip ? metadata_of(compiled) : "");
    }
    return true;
  }

  std::string source;
  std::string log{};
  std::string ptx{};
  std::string binary{};
};

Job& job(void* program) { return *static_cast<Job*>(program); }

}  // namespace

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses, *-owning-memory)
#define OUTPUT(Result, Program, getter, member)             \
  Result getter##Size(Program program, std::size_t* size) { \
    *size = job(program).member.size();                     \
    return {};                                              \
  }                                                         \
  Result getter(Program program, char* bytes) {             \
    std::ranges::copy(job(program).member, bytes);          \
    return {};                                              \
  }

#define PROGRAM(rtc, Names, Options, is_hip, failure)                                                         \
  rtc##Result rtc##CreateProgram(rtc##Program* program, const char* source, const char*, int, Names, Names) { \
    *program = reinterpret_cast<rtc##Program>(new Job{source});                                               \
    return {};                                                                                                \
  }                                                                                                           \
  rtc##Result rtc##DestroyProgram(rtc##Program* program) {                                                    \
    delete &job(*program);                                                                                    \
    return {};                                                                                                \
  }                                                                                                           \
  rtc##Result rtc##CompileProgram(rtc##Program program, int count, Options options) {                         \
    return job(program).compile({options, options + count}, is_hip) ? rtc##Result{} : failure;                \
  }                                                                                                           \
  const char* rtc##GetErrorString(rtc##Result) { return #failure; }                                           \
  OUTPUT(rtc##Result, rtc##Program, rtc##GetProgramLog, log)

PROGRAM(nvrtc, const char* const*, const char* const*, false, NVRTC_ERROR_COMPILATION)
OUTPUT(nvrtcResult, nvrtcProgram, nvrtcGetPTX, ptx)
OUTPUT(nvrtcResult, nvrtcProgram, nvrtcGetCUBIN, binary)
PROGRAM(hiprtc, const char**, const char**, true, HIPRTC_ERROR_COMPILATION)
OUTPUT(hiprtcResult, hiprtcProgram, hiprtcGetCode, binary)

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 0;
  return {};
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = kNvidia.size();
  return {};
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kNvidia, architectures);
  return {};
}

amd_comgr_status_t amd_comgr_get_isa_count(std::size_t* count) {
  *count = kAmd.size();
  return {};
}

amd_comgr_status_t amd_comgr_get_isa_name(std::size_t index, const char** name) {
  *name = kAmd.at(index);
  return {};
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses, *-owning-memory)
