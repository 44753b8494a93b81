#include "runtime/streams/thread_stream.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>

#include "runtime/devices/common/driver_call.hpp"
#include "runtime/observe/watcher.hpp"
#include "support/os/threads.hpp"

namespace kiln::runtime {
namespace {

thread_local bool is_worker = false;  // NOLINT(*-avoid-non-const-global-variables)

struct FutureEvent final : DeviceEvent {
  explicit FutureEvent(std::shared_future<void> reached) : future(std::move(reached)) {}

  void wait() const override { future.wait(); }
  [[nodiscard]] bool is_done() const override { return future.wait_for(Seconds::zero()) == std::future_status::ready; }

  std::shared_future<void> future;
};

struct DoneEvent final : DeviceEvent {
  void wait() const override {}
  [[nodiscard]] bool is_done() const override { return true; }
};

}  // namespace

bool is_on_a_stream() { return is_worker; }

// Commands are numbered in the order of their calls, and each runs once `finished_` has reached its number. That holds
// for those in the worker's queue and for one that its caller runs, which takes its number without the mutex.
class ThreadStream final : public DeviceStream {
 public:
  ThreadStream(ThreadStreams& all, Device& device, std::unique_ptr<WatchedCommands> watched,
               std::shared_ptr<StreamFailures> failures)
      : all_(&all),
        device_(&device),
        watched_(std::move(watched)),
        failures_(std::move(failures)),
        may_skip_worker_(!device.is_asynchronous() && !watched_),
        worker_(support::start_thread([this](const std::stop_token& stop) { work(stop); })) {
    const std::scoped_lock lock(all.mutex_);
    all.streams_.push_back(this);
    ++all.count_;
  }

  ~ThreadStream() override {
    join();
    const std::scoped_lock lock(all_->mutex_);
    std::erase(all_->streams_, this);
    --all_->count_;
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    const Length length = may_skip_worker_ && kernel->is_brief(dispatch.cube_count) ? Length::brief : Length::unknown;
    if (length == Length::brief) catch_up();
    const bool is_better_here = length == Length::brief || (may_skip_worker_ && dispatch.is_awaited);
    if (!is_better_here || !try_to_run_here(kernel, dispatch, length)) push(Command::launch(kernel, dispatch), length);
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override { push(Command::copy(from, to)); }
  void clear(const AnyBuffer& buffer) override { push(Command::clear(buffer)); }

  void replay(const std::shared_ptr<const DeviceGraph>& graph) override {
    push([this, graph] { commands().replay(graph); });
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    push([this, to, from] {
      watch(watched_.get(), Watcher::CommandKind::upload, from.size(), [&] { device_->write(to, from); });
    });
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    push([this, from, to] {
      watch(watched_.get(), Watcher::CommandKind::download, to.size(), [&] { device_->read(from, to); });
    });
  }

  // `finished_` is read first. It cannot pass `pushed_`, so if the two are equal, they were so when it was read.
  [[nodiscard]] bool is_idle() const override {
    const u64 finished = finished_;
    return may_skip_worker_ && finished == pushed_;
  }

  std::shared_ptr<const DeviceEvent> record() override {
    if (is_idle()) return done_;
    const auto reached = std::make_shared<std::promise<void>>();
    auto event = std::make_shared<FutureEvent>(reached->get_future());
    push([this] { device_->sync(); }, reached);
    return event;
  }

  void wait_for(std::shared_ptr<const DeviceEvent> event) override {
    push([event = std::move(event)] { event->wait(); });
  }

  bool join() { return wait_until(pushed_); }

 private:
  // A host that gets this far ahead of the worker's batch blocks, as it would on a driver's full queue.
  static constexpr std::size_t kMaxPending = 4096;

  [[nodiscard]] Commands& commands() const { return watched_ ? static_cast<Commands&>(*watched_) : *device_; }

  enum class Length : u8 { unknown, brief };

  struct Task {
    std::function<void()> action;
    u64 segment;
    std::shared_ptr<std::promise<void>> reached;  // Signals an event, even if the action fails.
    Length length;
    u64 number = 0;
  };

  template <class Action>
  void noting_failure(u64 segment, const Action& action) const {
    try {
      support::translating_errors(action);
    } catch (...) {
      failures_->add(segment, std::current_exception());
    }
  }

  // Returns whether it had to wait. A thread that finishes a command either sees `awaited_`, and then cannot get the
  // mutex until this one sleeps, or has already changed `finished_` when this one reads it.
  bool wait_until(u64 count) {
    if (finished_ >= count) return false;
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&] {
      awaited_ = std::min<u64>(awaited_, count);
      return finished_ >= count;
    });
    return true;
  }

  // Waits for the stream if all that it has left is brief. Queueing a brief launch costs more than running it, so a run
  // of them that began behind other work would otherwise never find the stream idle again.
  void catch_up() {
    const u64 pushed = pushed_;
    if (of_unknown_length_ == 0) wait_until(pushed);
  }

  // Returns the new count of finished commands.
  u64 finish(Length length) {
    if (length == Length::unknown) --of_unknown_length_;
    const u64 finished = ++finished_;
    if (finished >= awaited_) {
      const std::scoped_lock lock(mutex_);
      awaited_ = UINT64_MAX;
      progressed_.notify_all();
    }
    return finished;
  }

  // Runs a launch on the calling thread, unless the stream has work.
  bool try_to_run_here(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch, Length length) {
    if (length == Length::unknown) ++of_unknown_length_;
    if (u64 number = finished_; !pushed_.compare_exchange_strong(number, number + 1)) {
      if (length == Length::unknown) --of_unknown_length_;
      return false;
    }
    noting_failure(failures_->segment(), [&] { device_->launch(kernel, dispatch); });
    if (const u64 finished = finish(length); finished != pushed_) {
      const std::scoped_lock lock(mutex_);
      has_work_.notify_one();
    }
    return true;
  }

  void push(Command command, Length length = Length::unknown) {
    push([this, kept = std::move(command)] { kept.issue(commands()); }, nullptr, length);
  }

  void push(std::function<void()> action, std::shared_ptr<std::promise<void>> reached = nullptr,
            Length length = Length::unknown) {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [this] { return tasks_.size() < kMaxPending; });
    tasks_.push_back({std::move(action), failures_->segment(), std::move(reached), length});
    if (length == Length::unknown) ++of_unknown_length_;
    tasks_.back().number = pushed_++;
    if (tasks_.size() == 1) has_work_.notify_one();
  }

  // The worker takes the whole queue at once, so that it seldom competes with the host for the mutex.
  bool take_all(const std::stop_token& stop, std::vector<Task>& batch) {
    batch.clear();
    std::unique_lock lock(mutex_);
    if (!has_work_.wait(lock, stop, [this] { return !tasks_.empty() && tasks_.front().number == finished_; }))
      return false;
    batch.swap(tasks_);
    if (batch.size() == kMaxPending) progressed_.notify_all();
    return true;
  }

  void work(const std::stop_token& stop) {
    is_worker = true;
    support::ExitGuard::exempt_this_thread();
    for (std::vector<Task> batch; take_all(stop, batch);) {
      for (Task& task : batch) {
        noting_failure(task.segment, [&] { call_driver(*device_, task.action); });
        task.action = nullptr;  // It may own buffers, which must be released by the time that a wait returns.
        // The event comes before the count, since a client that has joined the stream expects its events to be done.
        if (task.reached) task.reached->set_value();
        finish(task.length);
      }
    }
  }

  ThreadStreams* all_;
  Device* device_;
  std::unique_ptr<WatchedCommands> watched_;
  std::shared_ptr<StreamFailures> failures_;
  bool may_skip_worker_;  // A watcher expects a stream's commands on the stream's own thread.
  std::shared_ptr<const DeviceEvent> done_ = std::make_shared<DoneEvent>();
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable progressed_;
  std::vector<Task> tasks_;
  std::atomic<u64> pushed_ = 0;
  std::atomic<u64> finished_ = 0;
  std::atomic<u64> awaited_ = UINT64_MAX;  // The least value of `finished_` that a sleeping thread waits for.
  // Counts each command of unknown length, from before it gets its number until it has run.
  std::atomic<u64> of_unknown_length_ = 0;
  std::jthread worker_;
};

std::shared_ptr<DeviceStream> ThreadStreams::create(Device& device, std::unique_ptr<WatchedCommands> watched,
                                                    std::shared_ptr<StreamFailures> failures) {
  return std::make_shared<ThreadStream>(*this, device, std::move(watched), std::move(failures));
}

bool ThreadStreams::join_each() {
  const std::scoped_lock lock(mutex_);
  bool has_waited = false;
  for (ThreadStream* stream : streams_) has_waited |= stream->join();
  return has_waited;
}

}  // namespace kiln::runtime
