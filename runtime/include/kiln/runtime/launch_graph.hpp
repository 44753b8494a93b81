#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <memory>

namespace kiln {

// A shared handle to a sequence of launches and copies, recorded once with their arguments and replayed as one.
class LaunchGraph {
 public:
  // Records what `work` asks of the client that it is given. None of it runs yet.
  LaunchGraph(const Client& client, const std::function<void(const Client&)>& work);

  // A move is a copy, so that no handle is ever empty.
  LaunchGraph(const LaunchGraph&) = default;
  LaunchGraph& operator=(const LaunchGraph&) = default;
  ~LaunchGraph() = default;

  // On the client that it was recorded for, or one of its streams.
  void launch(const Client& client) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
