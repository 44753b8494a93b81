#pragma once

#include <kiln/codegen/target.hpp>

#include <chrono>
#include <map>

#include "codegen/explain/workload.hpp"
#include "runtime/observe/saved_launch.hpp"

namespace kiln::tools {

// Where a launch spent its time on this machine's processor.
struct Profile {
  std::map<codegen::LineId, double> samples;
  u64 total = 0;
  u64 launches = 0;  // Those that finished.
};

// Launches a recording on the `cpu` device again and again, and samples it. That happens in a child process, since a
// kernel may crash or never end. Throws an `Error` that says why, if there are too few samples to rank lines by.
Profile profile_launch(runtime::SavedLaunch saved, const codegen::Target& target,
                       std::chrono::duration<double> duration);

}  // namespace kiln::tools
