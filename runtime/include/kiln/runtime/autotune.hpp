#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// One implementation of a job, for `autotune` to compare with others. `launch` may be called several times, and must
// enqueue all its work on the client that it is passed.
struct TuneCandidate {
  std::string name;
  std::function<void(const Client&)> launch;
};

struct TuneOptions {
  // The relative difference that is allowed between two candidates' float results. The default is the square root of
  // the float type's epsilon.
  std::optional<double> tolerance{};
};

// The name of the candidate that `autotune` chose, and what it measured.
struct TuneResult {
  struct Trial {
    std::string name;
    std::optional<Seconds> time{};
    std::string why_dropped{};  // Empty if there is a time.
  };

  std::string winner;
  std::vector<Trial> trials{};  // One for each candidate. Empty if this call timed nothing, as with a cached winner.
};

// Launches the fastest candidate, once. The first call for a `key` times every candidate on copies of the buffers that
// it writes. It drops a candidate that fails, or whose results differ from those of the first one that works, so put
// the most trusted first. The winner is kept in the disk cache, so `key` should name whatever affects the choice, such
// as the problem's size.
TuneResult autotune(const Client& client, std::string_view key, const std::vector<TuneCandidate>& candidates,
                    const TuneOptions& options = {});

}  // namespace kiln
