#include "runtime/devices/opencl/abilities.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "runtime/client/settings.hpp"
#include "runtime/devices/opencl/cpu_runtimes.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "support/environment.hpp"

namespace kiln::runtime::opencl {
namespace {

class Facts {
 public:
  explicit Facts(cl_device_id device)
      : device_(device), extensions_(' ' + get<std::string>(CL_DEVICE_EXTENSIONS) + ' ') {}

  template <class T>
  [[nodiscard]] T get(cl_device_info what) const {
    return device_info<T>(cl(), device_, what);
  }

  [[nodiscard]] bool has(std::string_view extension) const {
    return extensions_.find(fmt::format(" {} ", extension)) != std::string::npos;
  }

  [[nodiscard]] std::string platform(cl_platform_info what) const {
    auto* const own = get<cl_platform_id>(CL_DEVICE_PLATFORM);
    return ask<std::string>("clGetPlatformInfo",
                            [&](auto... rest) { return cl().clGetPlatformInfo(own, what, rest...); });
  }

  [[nodiscard]] bool is_cpu() const { return (get<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

  // OpenCL C 1.2 has only `mem_fence`, which need not reach beyond the work-group, and on NVIDIA's GPUs does not.
  // Fences with a scope came with OpenCL C 2.0, and OpenCL 3.0 made the scope of the device optional.
  [[nodiscard]] bool has_device_fences() const {
    if (get<std::string>(CL_DEVICE_VERSION) < "OpenCL 3")
      return get<std::string>(CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 2";
    constexpr cl_device_atomic_capabilities kNeeded = CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    return (get<cl_device_atomic_capabilities>(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) & kNeeded) == kNeeded;
  }

  [[nodiscard]] GpuSize size() const {
    constexpr cl_uint kNvidia = 0x10de;
    GpuSize size{.kind = is_cpu()                                           ? GpuSize::Kind::software
                         : get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0 ? GpuSize::Kind::integrated
                                                                            : GpuSize::Kind::discrete,
                 .multiprocessors = get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
                 .memory_bytes = get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)};
    // NVIDIA's driver reserves local arrays for all the units that a multiprocessor can hold, which are 1,024 or more.
    if (get<cl_uint>(CL_DEVICE_VENDOR_ID) == kNvidia) size.reserved_units = 1024;
    return size;
  }

  // A kernel must know the width while it is compiled. A plane of one unit needs nothing.
  [[nodiscard]] std::vector<u32> plane_dims() const {
    std::vector<u32> widths{1};
    if (!has("cl_intel_required_subgroup_size") || !has("cl_khr_subgroup_shuffle") || !has("cl_khr_subgroup_ballot"))
      return widths;
    // PoCL's sub-group operations wait for the whole work-group, and read lanes that a partial sub-group lacks.
    if (is_cpu() && platform(CL_PLATFORM_NAME) == "Portable Computing Language") return widths;
    for (const std::size_t width : get<std::vector<std::size_t>>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
      if (width >= 4 && width <= 64 && std::has_single_bit(width)) widths.push_back(static_cast<u32>(width));
    }
    return widths;
  }

 private:
  cl_device_id device_;
  std::string extensions_;
};

u32 choose_plane_dim(const std::vector<u32>& widths, u32 wanted, u32 usual) {
  if (wanted == 0) return std::ranges::count(widths, usual) > 0 ? usual : widths.back();
  if (std::ranges::count(widths, wanted) == 0)
    throw Error(fmt::format("its planes have {} units, not {}", fmt::join(widths, " or "), wanted));
  return wanted;
}

}  // namespace

Abilities::Abilities(cl_device_id device, u32 index, u32 plane_dim) {
  const Facts facts(device);
  const auto version = facts.get<std::string>(CL_DEVICE_VERSION);
  if (version < "OpenCL 1.2") throw Error(fmt::format("it has {}, and kiln needs 1.2", version));
  if (facts.get<std::string>(CL_DEVICE_PROFILE) != "FULL_PROFILE") throw Error("it has only OpenCL's embedded profile");
  is_cpu = facts.is_cpu();
  size = facts.size();
  const auto floats = facts.get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  const std::size_t units =
      std::min({facts.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                facts.get<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0), std::size_t{1024}});
  const u32 usual_width = is_cpu ? facts.get<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) : 16;
  codegen::Target target =
      codegen::find_target("opencl", {.plane_dim = choose_plane_dim(facts.plane_dims(), plane_dim, usual_width)});
  target.name = fmt::format("device \"opencl\" ({})", facts.get<std::string>(CL_DEVICE_NAME));
  target.limits.cube_units = static_cast<u32>(units);
  target.limits.shared_bytes = target.limits.separate_shared_bytes = facts.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  target.limits.argument_bytes = static_cast<u32>(facts.get<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE));
  codegen::Features& has = target.features;
  has.float64 = facts.has("cl_khr_fp64");
  has.buffer_atomics64 = has.shared_atomics64 =
      facts.has("cl_khr_int64_base_atomics") && facts.has("cl_khr_int64_extended_atomics");
  has.device_fences = facts.has_device_fences();
  has.divides_exactly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  has.keeps_subnormals = (floats & CL_FP_DENORM) != 0;
  const bool is_intel = facts.platform(CL_PLATFORM_VENDOR).starts_with("Intel");
  if (is_cpu) (is_intel ? adapt_to_intel_runtime : adapt_to_pocl)(target);
  properties = {.name = "opencl",
                .description = fmt::format("{}, {} {}", facts.get<std::string>(CL_DEVICE_NAME),
                                           facts.platform(CL_PLATFORM_NAME), facts.get<std::string>(CL_DRIVER_VERSION)),
                .index = index,
                .compute_units = size.compute_units(),
                .max_buffer_bytes =
                    facts.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) / MemoryPool::kAlignment * MemoryPool::kAlignment,
                .target = std::move(target)};
  // Some runtimes print their warnings.
  build_options = "-w";
  if (version >= "OpenCL 2") build_options += version >= "OpenCL 3" ? " -cl-std=CL3.0" : " -cl-std=CL2.0";
  if (properties.divides_exactly) build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
  const auto driver = facts.get<std::string>(CL_DRIVER_VERSION);
  if (is_cpu && is_intel && support::parse_number(driver.substr(0, driver.find('.'))) >= 2026U) {
    // It reports a cube of one unit for a kernel with over 16 KiB of local arrays, but grows its stack to run any.
    runs_any_cube = true;
    // Its own `fma` makes a loop up to 2.5 times as slow. Clang's links only where there is an instruction, as with
    // AVX2, and older releases may lack it.
    if (facts.get<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT) >= 8) build_options += " -Dfma=__builtin_elementwise_fma";
  }
  identity = fmt::format("{} {} {} {} {}", properties.description, version, facts.platform(CL_PLATFORM_VERSION),
                         properties.plane_dim, build_options);
}

}  // namespace kiln::runtime::opencl
