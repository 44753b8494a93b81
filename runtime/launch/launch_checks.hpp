#pragma once

#include "runtime/client/client_state.hpp"

// What is asked of every launch, of a traced kernel or a ready-made one. None of it uses the heap.
namespace kiln::runtime {

// Refuses a cube, a grid or a buffer that cannot work. Gives whether the grid has any units.
bool check_launch(const ClientState& state, const Request& request, CubeCount count);

inline bool exceeds(CubeCount count, CubeCount limit) {
  return count.x > limit.x || count.y > limit.y || count.z > limit.z;
}

}  // namespace kiln::runtime
