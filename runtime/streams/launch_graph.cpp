#include <kiln/runtime/launch_graph.hpp>

#include "runtime/client/destination.hpp"

namespace kiln {

struct LaunchGraph::State {
  State(const Client& of, runtime::CapturedWork recorded)
      : client(runtime::base_of(of)),
        reports(std::move(recorded.reports)),
        names(std::move(recorded.names)),
        temporaries(std::move(recorded.temporaries)) {
    if (recorded.commands.empty()) return;
    const runtime::Destination on(client);
    graph = on.call([&] { return on.device().create_graph(std::move(recorded.commands)); });
  }

  // Appends this graph to another one that is being captured. Each copy of a kernel that prints or asserts gets its own
  // report buffer.
  void copy_into(const Client& recorder, runtime::CommandList& recording) const {
    std::vector<runtime::Command> commands = graph->commands();
    for (const runtime::Reports& shared : reports) {
      const runtime::AnyBuffer own = runtime::allocate(recorder, shared.words.memory.size, shared.words.scalar, false);
      for (runtime::Command& command : commands) {
        for (runtime::Memory& memory : command.buffers) {
          if (memory.allocation == shared.words.memory.allocation) memory.allocation = own.memory.allocation;
        }
      }
      recording.add(runtime::Reports{shared.log, own});
    }
    for (const auto& temporary : temporaries) recording.add(temporary);
    recording.replay(std::make_shared<runtime::DeviceGraph>(std::move(commands)));
  }

  Client client;
  std::vector<runtime::Reports> reports;
  std::set<runtime::KernelName> names;
  std::set<std::shared_ptr<runtime::Allocation>> temporaries;
  std::shared_ptr<const runtime::DeviceGraph> graph;
  std::mutex reporting;
};

LaunchGraph::LaunchGraph(const Client& client, const std::function<void(const Client&)>& work)
    : state_(support::translating_errors([&] {
        return runtime::for_this_process(
            std::make_shared<State>(client, runtime::record(client, runtime::CommandList::Purpose::replay, work)));
      })) {}

void LaunchGraph::launch(const Client& client) const {
  support::translating_errors([&] {
    const runtime::Destination to(client);
    if (&to.state() != &runtime::state_of(state_->client)) throw Error("the graph was recorded for another client");
    to.check_is_given();
    if (!state_->graph) return;
    for (const runtime::KernelName& name : state_->names) to.suspect(name);
    if (runtime::CommandList* recording = to.recording()) {
      state_->copy_into(client, *recording);
      return;
    }
    // Every replay reports to the same buffers, so they are read before the next can begin.
    std::unique_lock lock(state_->reporting, std::defer_lock);
    if (!state_->reports.empty()) lock.lock();
    to.give([&](runtime::Commands& commands) { commands.replay(state_->graph); });
    // One kernel's failure must not hide what the later ones have printed.
    std::exception_ptr failure;
    for (const runtime::Reports& reports : state_->reports) {
      try {
        to.deliver(reports);
      } catch (const Error&) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace kiln
