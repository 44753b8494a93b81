#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/launch/reports.hpp"
#include "runtime/streams/suspects.hpp"

namespace kiln::runtime {

// Work that has been captured and has not run.
struct CapturedWork {
  std::vector<Command> commands;
  std::vector<Reports> reports;
  std::set<KernelName> names;
  std::set<std::shared_ptr<Allocation>> temporaries;  // The buffers that were allocated during the capture.
};

// Captures commands in a list instead of running them, for a `LaunchGraph`, the autotuner or `precompile`. Threads may
// share it.
class CommandList final : public Commands {
 public:
  enum class Purpose : u8 { replay, compile };

  explicit CommandList(Purpose purpose) : purpose_(purpose) {}

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override;
  void copy(const AnyBuffer& from, const AnyBuffer& to) override;
  void clear(const AnyBuffer& buffer) override;
  void replay(const std::shared_ptr<const DeviceGraph>& graph) override;

  void add(const KernelName& name);
  void add(const Reports& reports);
  void add(const std::shared_ptr<Allocation>& temporary);

  // Whether launches are only to be compiled.
  [[nodiscard]] bool only_compiles() const { return purpose_ == Purpose::compile; }

  // Runs a compilation on another thread. If too many are already running, it first waits for the oldest.
  void compile(std::packaged_task<void()> job);

  // Waits for the compilations, and refuses any command that is added afterwards.
  void end();

  // Calls `end`, and returns the captured work. If a compilation failed, it throws the first failure instead.
  CapturedWork finish();

 private:
  struct Job {
    explicit Job(std::packaged_task<void()> own) : task(std::move(own)) {}

    std::packaged_task<void()> task;
    std::future<void> result = task.get_future();
    std::jthread thread;
  };

  template <class Change>
  void change(const Change& apply);
  void join_oldest();

  Purpose purpose_;
  std::mutex mutex_;
  bool is_finished_ = false;
  CapturedWork recorded_;
  std::deque<Job> jobs_;
  std::exception_ptr failure_;
};

// Calls `work` with a client that captures its commands, and returns them.
CapturedWork record(const Client& client, CommandList::Purpose purpose, const std::function<void(const Client&)>& work);

}  // namespace kiln::runtime
