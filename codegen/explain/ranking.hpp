#pragma once

#include <map>
#include <vector>

#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {

struct RankedLine {
  LineId line;
  double share = 0;             // Of the kernel's time.
  double inner_share = 0;       // The part of `share` that is spent on other lines, inside this line's loop or branch.
  std::vector<Remark> remarks;  // The costliest comes first.
};

struct Ranking {
  std::vector<RankedLine> lines;  // The costliest comes first.
  std::size_t dropped = 0;        // How many remarks were left out as trivial.
};

// Orders a transcript's remarks by their lines' shares of the time. The shares are those of `samples`, or are estimated
// if there are none. A line that takes many samples gets a remark even if no cause is known.
//
// A divergent loop is slow in its body, and not on its own line. So the time of a line with no remark of its own also
// counts for the divergent loop or branch around it.
Ranking rank(const Transcript& transcript, const std::map<LineId, double>& samples, bool keeps_trivial);

}  // namespace kiln::codegen
