#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <memory>

namespace kiln {

// A shared handle to a sequence of launches and copies that is captured once, with its arguments, and can then be
// replayed with one call. The graph keeps its buffers alive. To run it on new data, change their contents.
class LaunchGraph {
 public:
  // Calls `work` with a client that captures launches and copies instead of running them.
  LaunchGraph(const Client& client, const std::function<void(const Client&)>& work);

  // Moving a handle copies it, so that no handle is ever empty.
  LaunchGraph(const LaunchGraph&) = default;
  LaunchGraph& operator=(const LaunchGraph&) = default;
  ~LaunchGraph() = default;

  // Replays the graph. `client` must be the one that the graph was made for, or one of its streams.
  void launch(const Client& client) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
