#include <kiln/runtime/devices.hpp>

#include <fmt/format.h>

#include "support/files.hpp"
#include "tools/commands.hpp"

namespace kiln::tools {
namespace {

std::string describe(const DeviceStatus& device) {
  if (!device.properties) return fmt::format("{}: absent: {}\n", device.name, device.why_absent);
  const DeviceProperties& properties = *device.properties;
  std::string text = fmt::format("{}: {}\n", device.name, properties.description);
  const auto add = [&](std::string_view name, auto value) { text += fmt::format("  {:<22}{}\n", name, value); };
  if (!properties.arch.empty()) add("arch", properties.arch);
  add("plane_dim", properties.plane_dim);
  add("compute_units", properties.compute_units);
  add("max_cube_units", properties.max_cube_units);
  add("max_shared_bytes", properties.max_shared_bytes);
  add("max_buffer_bytes", properties.max_buffer_bytes);
  add("flushes_subnormals", properties.flushes_subnormals);
  add("keeps_special_floats", properties.keeps_special_floats);
  add("divides_exactly", properties.divides_exactly);
  add("has_f64", properties.has_f64);
  add("has_64_bit_atomics", properties.has_64_bit_atomics);
  add("has_fences", properties.has_fences);
  add("has_cube_fences", properties.has_cube_fences);
  if (properties.max_loop_trips) add("max_loop_trips", *properties.max_loop_trips);
  for (const auto& [m, n, k, input, sum] : properties.matrix_shapes)
    add("matrix_shape",
        fmt::format("{}x{}x{} {} to {}", m, n, k, to_string(ir::Type{input}), to_string(ir::Type{sum})));
  return text;
}

}  // namespace

void run_devices() {
  for (const DeviceStatus& device : devices()) support::write_standard_output(describe(device));
}

}  // namespace kiln::tools
