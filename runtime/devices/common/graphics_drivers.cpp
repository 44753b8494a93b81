#include "runtime/devices/common/graphics_drivers.hpp"

#include <charconv>
#include <memory>
#include <optional>

namespace kiln::runtime {
namespace {

// Nothing for another vendor's driver. A release that cannot be read counts as old, since a needless workaround costs
// only speed.
std::optional<int> mesa_release(GraphicsDriver driver, std::string_view version) {
  constexpr std::string_view kName = "Mesa ";
  const std::size_t found = version.rfind(kName);
  if (found == std::string_view::npos) return driver == GraphicsDriver::lavapipe ? std::optional(0) : std::nullopt;
  const std::string_view release = version.substr(found + kName.size());
  int major = 0;
  std::from_chars(std::to_address(release.begin()), std::to_address(release.end()), major);
  return major;
}

void adapt_to_lavapipe(codegen::Target& target, int major, bool by_address) {
  codegen::Workarounds& faults = target.workarounds;
  target.features.divides_exactly = true;
  // It takes any barrier, and a workgroup's fence, for a barrier of the whole workgroup.
  target.features.plane_barrier = codegen::Features::PlaneBarrier::needless;
  faults.waits_at_cube_fences = true;
  faults.misrounds_f64 = true;        // Without AVX-512 it rounds f64 as if it had the digits of f32.
  faults.drops_derived_zeros = true;  // To it 0 / 0 is 0, once it has found the numerator to be constant.
  faults.miscompiles_bit_merges = true;
  faults.loses_sign_of_products = true;
  faults.runs_spare_lanes = true;
  faults.loads_in_idle_units = by_address && major >= 25;  // 25.0 does not yet, and 26.2 does. Bindings are checked.
  faults.overwrites_loop_results = major < 24;             // It converts to loop-closed SSA from 23.3 on.
  target.limits.mask_stack_depth = 80;                     // LP_MAX_TGSI_NESTING
  if (major < 25) target.limits.loop_trips = 65'535;       // LP_MAX_TGSI_LOOP_ITERATIONS
}

}  // namespace

void adapt_to_driver(codegen::Target& target, GraphicsDriver driver, std::string_view version, bool by_address) {
  codegen::Workarounds& faults = target.workarounds;
  if (driver == GraphicsDriver::swiftshader) {
    // SwiftShader runs four units as the lanes of a vector, and only a phi keeps its value in a lane that has left a
    // loop. Its optimiser first removes each phi that has one input, so a loop with one exit loses its results.
    faults.overwrites_loop_results = true;
    faults.misfolds_constant_calls = true;
  }
  const std::optional<int> major = mesa_release(driver, version);
  if (!major) return;
  // These rules are in the optimiser that all of Mesa's drivers share.
  faults.misfolds_signed_integers = *major < 25;  // The last of its rules was mended in 24.3.
  faults.misfolds_wide_shifts = true;             // It is still wrong in 26.2.
  // That code was rewritten during 24.
  if (driver == GraphicsDriver::radv) faults.mishandles_uniform_operands = *major < 25;
  if (driver == GraphicsDriver::lavapipe) adapt_to_lavapipe(target, *major, by_address);
}

}  // namespace kiln::runtime
