#pragma once

#include <deque>
#include <string>
#include <vector>

#include "codegen/explain/transcript.hpp"
#include "tools/explain/sources.hpp"

namespace kiln::tools {

// A kernel, and what it became on each target.
struct Explanation {
  struct Outcome {
    Outcome(std::string name, const ir::Function& function, bool keeps_passes)
        : target(std::move(name)), transcript(function, keeps_passes) {}

    std::string target;
    codegen::Transcript transcript;
  };

  std::string name;
  std::string setting;  // Its cube, its options, and what is assumed of its buffers.
  std::vector<SourceFile> sources;
  std::deque<Outcome> outcomes;
};

// The remarks by line, and then each target's resources.
std::string to_text(const Explanation& explanation);

// One HTML file that needs no other.
std::string to_page(const Explanation& explanation);

}  // namespace kiln::tools
