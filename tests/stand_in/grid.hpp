#pragma once

#include <string>

#include "tests/stand_in/program.hpp"

namespace stand_in {

struct Launch {
  const Program* program;
  const Kernel* kernel;
  Dim3 grid;
  Dim3 block;
  unsigned plane_dim;
  unsigned shared_bytes;
  std::string arguments;
};

// Runs the cubes one by one, with a fibre for each unit. Gives what the kernel did wrong, or nothing.
std::string run_grid(const Launch& launch);

}  // namespace stand_in
