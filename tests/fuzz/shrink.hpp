#pragma once

#include "tests/fuzz/trial.hpp"

namespace kiln::fuzz {

// Removes statements, branches, operations and parameters from a generated kernel for as long as it stays sound and the
// device still differs on it.
ir::Function shrink(const Client& client, ir::Function function, const Tampering& tamper = {});

}  // namespace kiln::fuzz
