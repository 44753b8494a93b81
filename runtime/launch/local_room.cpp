#include "runtime/launch/local_room.hpp"

#include <fmt/format.h>

#include "ir/analysis/locals.hpp"
#include "runtime/devices/device.hpp"
#include "support/quantities.hpp"

namespace kiln::runtime {

void check_local_room(const ir::Function& function, Device& device) {
  // So little may stay in registers, and is not worth a question to the driver.
  constexpr u64 kAlwaysFits = 1024;
  const auto [bytes, largest] = ir::measure_locals(function);
  if (bytes <= kAlwaysFits) return;
  const std::optional<LocalRoom> room = device.local_room(bytes, function.cube_dim.units());
  if (!room) return;
  for (const ir::Resource& resource : function.resources) {
    const u64 scalars = u64{resource.length} * resource.type.lanes;
    if (resource.space != ir::Space::local || scalars <= room->longest_array) continue;
    fail(function, resource.location,
         fmt::format("a local array of {} numbers exceeds the limit of {} on device \"{}\". Keep them in a buffer",
                     scalars, room->longest_array, device.properties().name));
  }
  if (bytes <= room->bytes_per_unit()) return;
  fail(function, largest->location,
       fmt::format("{} bytes of local arrays in each unit exceed the {} that device \"{}\" has room for: its driver "
                   "would reserve them for {} units, which takes {} of the {} that it can use. Keep them in a buffer",
                   bytes, room->bytes_per_unit(), device.properties().name, room->units,
                   support::amount_text(static_cast<double>(bytes * room->units), "B"),
                   support::amount_text(static_cast<double>(room->bytes), "B")));
}

}  // namespace kiln::runtime
