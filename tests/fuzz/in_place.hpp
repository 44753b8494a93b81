#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/cube_count.hpp>
#include <kiln/runtime/devices.hpp>

#include "tests/fuzz/dice.hpp"

namespace kiln::fuzz {

// A short kernel that reads and writes the same few elements again and again, under branches and loops. Compilers
// reorder and merge such accesses, and a fault shows only if the value of a load is used as it is, with little
// arithmetic in between. It is traced by the front end, so it has the slices, views, loops and structs that users get.
ir::Function write_in_place_updates(const ir::Header& header, CubeCount grid, Dice& dice,
                                    const DeviceProperties& device);

}  // namespace kiln::fuzz
