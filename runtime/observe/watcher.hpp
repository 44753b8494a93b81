#pragma once

#include <atomic>

#include "runtime/devices/device.hpp"
#include "runtime/observe/trace.hpp"

namespace kiln::runtime {

// What a `Watcher` knows of a kernel.
struct KernelNotes {
  Trace::Subject* subject = nullptr;
  std::shared_ptr<const ir::Function> to_record;  // Null if KILN_RECORD is off or kiln did not generate the kernel.
  bool takes_pieces = false;
  std::atomic<bool> awaits_recording = false;
};

// Observes one client's work for KILN_TRACE and KILN_RECORD.
class Watcher {
 public:
  enum class CommandKind : u8 { upload, download, copy, clear, graph };

  // Returns null unless one of those variables is set, so that an unobserved client pays only for a null check.
  static std::unique_ptr<Watcher> if_asked(Device& device, u32 client);

  Watcher(Device& device, u32 client, Trace* trace, std::filesystem::path record_folder);

  // Registers a kernel before its first launch. `function` is null for a kernel that kiln did not generate.
  void introduce(const DeviceKernel& kernel, std::string_view name, std::shared_ptr<const ir::Function> function,
                 bool takes_pieces = false) const;

  // Adds a compilation that lasted from `start` until now to the timeline. The kernel must have been introduced.
  void add_compile(const DeviceKernel& kernel, bool was_on_disk, Clock::time_point start) const;

  // Adds this thread's wait for a stream or for the client, from `start` until now, to the timeline.
  void add_wait(StreamId stream, Clock::time_point start) const;

 private:
  friend class WatchedCommands;

  Trace::Subject* subject(std::string_view name, Trace::Activity activity) const;

  Device* device_;
  u32 client_;
  Trace* trace_;
  std::filesystem::path record_folder_;
  bool waits_;  // Whether to wait for each command, in order to time it by the device's clock.
  std::string device_name_;
  std::array<Trace::Subject*, 5> errands_{};
  Trace::Subject* waiting_ = nullptr;
};

// Wraps a device or one of its native streams, and observes each command on its way there. At that point all earlier
// commands have been issued, so KILN_RECORD can read the buffers as the command will see them.
class WatchedCommands final : public Commands {
 public:
  // `stream` is null where the commands go to the device.
  WatchedCommands(const Watcher& watcher, StreamId id, DeviceStream* stream = nullptr);

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override;
  void copy(const AnyBuffer& from, const AnyBuffer& to) override;
  void clear(const AnyBuffer& buffer) override;
  void replay(const std::shared_ptr<const DeviceGraph>& graph) override;

  // Runs and times work that is not a `Commands` method, such as an upload.
  void run(Watcher::CommandKind errand, u64 bytes, const std::function<void()>& action) const;

 private:
  template <class Action>
  void trace(Trace::Subject* subject, u64 amount, const Action& action) const;

  const Watcher* watcher_;
  StreamId id_;
  DeviceStream* stream_;
  Commands* inner_;
};

// Calls `action`, and has `commands` time it unless `commands` is null.
template <class Action>
void watch(const WatchedCommands* commands, Watcher::CommandKind errand, u64 bytes, const Action& action) {
  commands == nullptr ? action() : commands->run(errand, bytes, std::cref(action));
}

}  // namespace kiln::runtime
