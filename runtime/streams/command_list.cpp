#include "runtime/streams/command_list.hpp"

#include "runtime/client/destination.hpp"
#include "support/os/cores.hpp"
#include "support/os/threads.hpp"

namespace kiln::runtime {

template <class Change>
void CommandList::change(const Change& apply) {
  const std::scoped_lock lock(mutex_);
  if (is_finished_) throw Error("this client was for a recording, which has ended");
  if (!only_compiles()) apply();
}

void CommandList::launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) {
  change([&] { recorded_.commands.push_back(Command::launch(kernel, dispatch)); });
}

void CommandList::copy(const AnyBuffer& from, const AnyBuffer& to) {
  change([&] { recorded_.commands.push_back(Command::copy(from, to)); });
}

void CommandList::clear(const AnyBuffer& buffer) {
  change([&] { recorded_.commands.push_back(Command::clear(buffer)); });
}

void CommandList::replay(const std::shared_ptr<const DeviceGraph>& graph) {
  change(
      [&] { recorded_.commands.insert(recorded_.commands.end(), graph->commands().begin(), graph->commands().end()); });
}

void CommandList::add(const KernelName& name) {
  change([&] { recorded_.names.insert(name); });
}

void CommandList::add(const Reports& reports) {
  change([&] { recorded_.reports.push_back(reports); });
}

void CommandList::add(const std::shared_ptr<Allocation>& temporary) {
  change([&] { recorded_.temporaries.insert(temporary); });
}

void CommandList::compile(std::packaged_task<void()> job) {
  change([] {});
  // Twice the cores, because only the oldest job is awaited, and it may be the slowest.
  const std::size_t most = std::size_t{2} * support::usable_cores();
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() >= most) join_oldest();
  Job& added = jobs_.emplace_back(std::move(job));
  try {
    added.thread = support::start_thread(std::ref(added.task));
  } catch (const std::exception&) {
    added.task();  // No thread could be started, so the job runs on this one.
  }
}

void CommandList::join_oldest() {
  try {
    jobs_.front().result.get();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
  jobs_.pop_front();
}

void CommandList::end() {
  const std::scoped_lock lock(mutex_);
  is_finished_ = true;
  while (!jobs_.empty()) join_oldest();
}

CapturedWork CommandList::finish() {
  end();
  if (failure_) std::rethrow_exception(failure_);
  return std::move(recorded_);
}

CapturedWork record(const Client& client, CommandList::Purpose purpose,
                    const std::function<void(const Client&)>& work) {
  const auto redirect = std::make_shared<Redirect>(client);
  CommandList& recording = redirect->recording.emplace(purpose);
  try {
    call_with_client(work, ClientAccess::redirected(client, redirect));
  } catch (...) {
    recording.end();
    throw;
  }
  return recording.finish();
}

}  // namespace kiln::runtime
