#pragma once

#include "runtime/observe/trace.hpp"

namespace kiln::runtime {

// JSON in the Trace Event Format. A client is a process, with a track for each stream and thread that used it.
std::string chrome_trace(const Trace::Contents& trace);

// A row for each kernel and each kind of copy, the longest first.
std::string summary_table(const Trace::Contents& trace);

}  // namespace kiln::runtime
