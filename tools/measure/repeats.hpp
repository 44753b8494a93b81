#pragma once

#include "runtime/observe/saved_launch.hpp"

namespace kiln::tools {

// Whether a kernel that works in place may reach other elements when it runs on its own results, as one that appends
// with a counter does. `after` is the memory after one launch.
bool may_stray_on_repeats(const runtime::Replay& replay, const runtime::SavedLaunch& before,
                          const runtime::SavedLaunch& after);

}  // namespace kiln::tools
