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

}  // namespace

bool is_on_a_stream() { return is_worker; }

class ThreadStream final : public DeviceStream {
 public:
  ThreadStream(ThreadStreams& all, Device& device, std::unique_ptr<WatchedCommands> watched,
               std::shared_ptr<StreamFailures> failures)
      : all_(&all),
        device_(&device),
        watched_(std::move(watched)),
        failures_(std::move(failures)),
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
    push(Command::launch(kernel, dispatch));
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

  std::shared_ptr<const DeviceEvent> record() override {
    const auto reached = std::make_shared<std::promise<void>>();
    auto event = std::make_shared<FutureEvent>(reached->get_future());
    push([this] { device_->sync(); }, reached);
    return event;
  }

  void wait_for(std::shared_ptr<const DeviceEvent> event) override {
    push([event = std::move(event)] { event->wait(); });
  }

  bool join() {
    std::unique_lock lock(mutex_);
    const bool is_busy = finished_ < pushed_;
    changed_.wait(lock, [this, wanted = pushed_] { return finished_ >= wanted; });
    return is_busy;
  }

 private:
  // A host that gets this far ahead of the stream blocks, as it would on a driver's full queue.
  static constexpr std::size_t kMaxPending = 4096;

  [[nodiscard]] Commands& commands() const { return watched_ ? static_cast<Commands&>(*watched_) : *device_; }

  struct Task {
    std::function<void()> action;
    u64 segment;
    std::shared_ptr<std::promise<void>> reached;  // Signals an event, even if the action fails.
  };

  void run(Task task) const {
    try {
      support::translating_errors([&] { call_driver(*device_, task.action); });
    } catch (...) {
      failures_->add(task.segment, std::current_exception());
    }
    if (task.reached) task.reached->set_value();
  }

  void push(Command command) {
    push([this, kept = std::move(command)] { kept.issue(commands()); });
  }

  void push(std::function<void()> action, std::shared_ptr<std::promise<void>> reached = nullptr) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return tasks_.size() < kMaxPending; });
    tasks_.push_back({std::move(action), failures_->segment(), std::move(reached)});
    ++pushed_;
    changed_.notify_all();
  }

  void work(const std::stop_token& stop) {
    is_worker = true;
    support::ExitGuard::exempt_this_thread();
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      run(std::exchange(task, {}));
      lock.lock();
      ++finished_;
      changed_.notify_all();
    }
  }

  ThreadStreams* all_;
  Device* device_;
  std::unique_ptr<WatchedCommands> watched_;
  std::shared_ptr<StreamFailures> failures_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> tasks_;
  u64 pushed_ = 0;
  u64 finished_ = 0;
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
