#pragma once

#include <kiln/codegen/target.hpp>

#include <optional>
#include <string_view>

namespace kiln::runtime {

// The faults that depend on a driver's release of Mesa. The `vulkan` and `webgpu` devices both meet them.
struct MesaFaults {
  // `driver` is any text in which the driver names itself, such as "Mesa 22.3.6 (LLVM 15.0.6)". Another vendor's driver
  // has none of these faults.
  MesaFaults(std::string_view driver, bool is_lavapipe);

  codegen::ControlFlowLimits control_flow;
  bool folds_signed_integers = true;
  bool folds_wide_shifts = true;
  bool masks_uniform_loads = true;          // By device address. WebGPU binds its buffers, and those are checked.
  bool radv_takes_uniform_operands = true;  // WebGPU has neither the float mode nor the atomics that it needs to fail.
};

// For `DeviceProperties`.
inline std::optional<std::uint32_t> max_loop_trips(const codegen::ControlFlowLimits& limits) {
  if (limits.loop_trips == codegen::ControlFlowLimits::kNone) return std::nullopt;
  return limits.loop_trips;
}

}  // namespace kiln::runtime
