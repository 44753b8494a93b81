#pragma once

#include <deque>
#include <string>
#include <vector>

#include "codegen/explain/ranking.hpp"
#include "codegen/explain/transcript.hpp"
#include "tools/explain/profile.hpp"
#include "tools/explain/sources.hpp"

namespace kiln::tools {

// A kernel, and what it became on each target.
struct Explanation {
  struct Outcome {
    Outcome(std::string name, const ir::Function& function, bool keeps_passes)
        : target(std::move(name)), transcript(function, keeps_passes) {}

    // Such as "ranked by 500 samples of 31 launches".
    [[nodiscard]] std::string describe_ranking() const;

    std::string target;
    codegen::Transcript transcript;
    Profile profile;            // It is empty unless a recording was sampled.
    std::string why_unsampled;  // It is empty unless that was tried and failed.
    codegen::Ranking ranking;
  };

  std::string name;
  std::string setting;  // Its cube, its options, and what is assumed of its buffers.
  std::vector<SourceFile> sources;
  std::deque<Outcome> outcomes;
};

// Such as "about 60% of the time".
std::string describe_share(const codegen::RankedLine& line, bool is_measured);

// The remarks by their lines' shares of the time, and then each target's resources.
std::string to_text(const Explanation& explanation);

// One HTML file that needs no other.
std::string to_page(const Explanation& explanation);

}  // namespace kiln::tools
