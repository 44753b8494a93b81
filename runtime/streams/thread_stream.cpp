#include "runtime/streams/thread_stream.hpp"

#include <condition_variable>
#include <deque>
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
    if (may_skip_worker_ && (dispatch.is_awaited || kernel->is_brief(dispatch.cube_count)) && try_to_take_turn()) {
      noting_failure(failures_->segment(), [&] { device_->launch(kernel, dispatch); });
      end_turn();
    } else {
      push(Command::launch(kernel, dispatch));
    }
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

  bool join() {
    const u64 wanted = pushed_;
    if (finished_ >= wanted) return false;
    std::unique_lock lock(mutex_);
    ++joiners_;
    progressed_.wait(lock, [&] { return finished_ >= wanted; });
    --joiners_;
    return true;
  }

 private:
  // A host that gets this far ahead of the stream blocks, as it would on a driver's full queue.
  static constexpr std::size_t kMaxPending = 4096;

  [[nodiscard]] Commands& commands() const { return watched_ ? static_cast<Commands&>(*watched_) : *device_; }

  struct Task {
    std::function<void()> action;
    u64 segment;
    std::shared_ptr<std::promise<void>> reached;  // Signals an event, even if the action fails.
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

  // Takes the next number for the calling thread, unless the stream has work.
  bool try_to_take_turn() {
    u64 finished = finished_;
    return pushed_.compare_exchange_strong(finished, finished + 1);
  }

  // A thread that has not yet counted itself or its command will see the new `finished_`. One that has done so holds
  // the mutex until it sleeps.
  void end_turn() {
    const u64 finished = ++finished_;
    if (finished == pushed_ && joiners_ == 0) return;
    const std::scoped_lock lock(mutex_);
    has_work_.notify_one();
    progressed_.notify_all();
  }

  void push(Command command) {
    push([this, kept = std::move(command)] { kept.issue(commands()); });
  }

  void push(std::function<void()> action, std::shared_ptr<std::promise<void>> reached = nullptr) {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [this] { return tasks_.size() < kMaxPending; });
    tasks_.push_back({std::move(action), failures_->segment(), std::move(reached)});
    tasks_.back().number = pushed_++;
    if (tasks_.size() == 1) has_work_.notify_one();
  }

  void work(const std::stop_token& stop) {
    is_worker = true;
    support::ExitGuard::exempt_this_thread();
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [this] { return !tasks_.empty() && tasks_.front().number == finished_; })) {
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      noting_failure(task.segment, [&] { call_driver(*device_, task.action); });
      task.action = nullptr;  // It may own buffers, whose destructors take other locks.
      lock.lock();
      ++finished_;
      // The event comes after the count, so that a thread which has waited for the last event finds the stream idle.
      if (task.reached) task.reached->set_value();
      progressed_.notify_all();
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
  std::deque<Task> tasks_;
  std::atomic<u64> pushed_ = 0;
  std::atomic<u64> finished_ = 0;
  std::atomic<u32> joiners_ = 0;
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
