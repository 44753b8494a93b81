#pragma once

#include <functional>
#include <memory>

#include "support/os/shared_library.hpp"

namespace kiln::runtime::driver {

// ROCm 6 calls `abort` on a thread of its own when a kernel touches memory that is not mapped. Its HSA runtime first
// calls the handlers that a program has registered, and this has `warn` called there for as long as the result is held.
// `hip` is HIP's library, which must have been started.
//
// A handler could stop the abort by claiming the fault, but kiln's does not. The GPU's queue stays stopped and HIP 6 is
// not told, so every wait for it, in kiln or in other code, would last for ever.
std::shared_ptr<void> on_amd_fault(const support::SharedLibrary& hip, const std::function<void()>& warn);

}  // namespace kiln::runtime::driver
