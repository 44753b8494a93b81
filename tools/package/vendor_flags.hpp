#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/package/environment.hpp"

namespace kiln::tools {

// What a kernel asks of nvcc, hipcc or icpx.
struct VendorFlags {
  Strings flags{};
  std::set<std::string> archs{};
  std::string left_out{};  // Why the kernel cannot be built, if so,
  std::string key{};       // and which of its keys says that.
};

inline VendorFlags vendor_flags(const package::Cuda& kernel, const Environment& found) {
  if (kernel.cuda_minver && found.toolkit_version < *kernel.cuda_minver)
    return {.left_out = fmt::format("it needs CUDA {}, and this is {}", kernel.cuda_minver->text(),
                                    found.toolkit_version.text()),
            .key = "cuda-minver"};
  const bool has_list = kernel.cuda_capabilities && !kernel.cuda_capabilities->empty();
  VendorFlags chosen;
  for (const package::Capability& capability :
       has_list ? package::detail::choose_capabilities(*kernel.cuda_capabilities, found.capabilities)
                : found.capabilities) {
    if (!chosen.archs.insert(to_string(capability)).second) continue;
    std::string number = fmt::format("{}{}", capability.major, capability.minor);
    if (capability.suffix != '\0') number += capability.suffix;
    append(chosen.flags, {"-gencode", fmt::format("arch=compute_{0},code=sm_{0}", number)});
    if (capability.has_ptx)
      append(chosen.flags, {"-gencode", fmt::format("arch=compute_{0},code=compute_{0}", number)});
  }
  if (chosen.archs.empty())
    return {.left_out = "the toolkit builds none of its capabilities", .key = "cuda-capabilities"};
  append(chosen.flags, kernel.cuda_flags.value_or(Strings{}));
  return chosen;
}

inline VendorFlags vendor_flags(const package::Rocm& kernel, const Environment& found) {
  VendorFlags chosen;
  for (const std::string& arch :
       kernel.rocm_archs && !kernel.rocm_archs->empty() ? *kernel.rocm_archs : found.rocm_archs) {
    if (std::ranges::count(found.rocm_archs, arch) > 0 && chosen.archs.insert(arch).second)
      chosen.flags.push_back("--offload-arch=" + arch);
  }
  if (chosen.archs.empty()) return {.left_out = "the toolkit builds none of its architectures", .key = "rocm-archs"};
  append(chosen.flags, kernel.hip_flags.value_or(Strings{}));
  return chosen;
}

// No kernel stands for the framework's sources.
inline VendorFlags vendor_flags(const package::Kernel* kernel, const Environment& found) {
  if (found.backend == Backend::cuda)
    return vendor_flags(kernel != nullptr ? get<package::Cuda>(*kernel) : package::Cuda{}, found);
  if (found.backend == Backend::rocm)
    return vendor_flags(kernel != nullptr ? get<package::Rocm>(*kernel) : package::Rocm{}, found);
  const auto* xpu = get_if<package::Xpu>(kernel);
  return {.flags = xpu != nullptr ? xpu->sycl_flags.value_or(Strings{}) : Strings{}};
}

}  // namespace kiln::tools
