#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

bool has_reports(const Function& function);

// If there is a `print` or a `fail`, adds a last parameter, a buffer of u32, and makes each append a record to it. A
// `ReportLog` of the same function says how to make that buffer and reads it.
Function expand_reports(const Function& function);

}  // namespace kiln::ir
