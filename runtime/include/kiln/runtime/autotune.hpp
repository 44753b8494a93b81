#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// One way to do a job. `launch` may be called several times, and must give all its work to the client that it gets.
struct TuneCandidate {
  std::string name;
  std::function<void(const Client&)> launch;
};

struct TuneOptions {
  // How far floats may differ, relative to their size. By default, the square root of their type's epsilon.
  std::optional<double> tolerance{};
};

struct TuneResult {
  struct Trial {
    std::string name;
    std::optional<Seconds> time{};
    std::string why_dropped{};  // Empty if there is a time.
  };

  std::string winner;
  std::vector<Trial> trials{};  // One for each candidate, or none if the winner was remembered.
};

// Launches the fastest candidate, once. The first call for a key times them on copies of the buffers that they write,
// and drops those that fail or that disagree with the first that works. The winner is remembered in the disk cache.
TuneResult autotune(const Client& client, std::string_view key, const std::vector<TuneCandidate>& candidates,
                    const TuneOptions& options = {});

}  // namespace kiln
