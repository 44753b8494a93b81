#include "runtime/devices/common/mesa_faults.hpp"

#include <charconv>

namespace kiln::runtime {

MesaFaults::MesaFaults(std::string_view driver, bool is_lavapipe) {
  constexpr std::string_view kName = "Mesa ";
  const std::size_t found = driver.rfind(kName);
  if (found == std::string_view::npos && !is_lavapipe) return;
  // A release that cannot be read counts as old, since a needless workaround costs only speed.
  int major = 0;
  if (found != std::string_view::npos) {
    const std::string_view release = driver.substr(found + kName.size());
    std::from_chars(std::to_address(release.begin()), std::to_address(release.end()), major);
  }

  // These rules are in the optimiser that all of Mesa's drivers share.
  folds_signed_integers = major >= 25;        // The last of its rules was mended in 24.3.
  folds_wide_shifts = false;                  // It is still wrong in 26.2.
  radv_takes_uniform_operands = major >= 25;  // That code was rewritten during 24.
  if (!is_lavapipe) return;
  masks_uniform_loads = major < 25;                  // 25.0 still does, and 26.2 does not.
  control_flow.mask_stack_depth = 80;                // LP_MAX_TGSI_NESTING
  control_flow.keeps_loop_results = major >= 24;     // It converts to loop-closed SSA from 23.3 on.
  if (major < 25) control_flow.loop_trips = 65'535;  // LP_MAX_TGSI_LOOP_ITERATIONS
}

}  // namespace kiln::runtime
