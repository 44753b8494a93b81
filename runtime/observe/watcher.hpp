#pragma once

#include <atomic>

#include "runtime/devices/device.hpp"
#include "runtime/observe/trace.hpp"

namespace kiln::runtime {

// What a `Watcher` knows of a kernel.
struct KernelNotes {
  Trace::Subject* subject = nullptr;
  std::shared_ptr<const ir::Function> to_record;  // Null if it is not to be, or is not kiln's own.
  bool takes_pieces = false;
  std::atomic<bool> awaits_recording = false;
};

// One client's part in KILN_TRACE and KILN_RECORD.
class Watcher {
 public:
  enum class Errand : u8 { upload, download, copy, clear, graph };

  // Null unless one of them is set, so that a client which nobody watches pays for one test.
  static std::unique_ptr<Watcher> if_asked(Device& device, u32 client);

  Watcher(Device& device, u32 client, Trace* trace, std::filesystem::path record_folder);

  // Before a kernel's first launch. `function` is null for one that kiln did not generate.
  void introduce(const DeviceKernel& kernel, std::string_view name, std::shared_ptr<const ir::Function> function,
                 bool takes_pieces = false) const;

  // Of a kernel that has been introduced, from `start` until now.
  void add_compile(const DeviceKernel& kernel, bool was_on_disk, Clock::time_point start) const;

  // This thread has waited for a stream's work, or the client's, from `start` until now.
  void add_wait(StreamId stream, Clock::time_point start) const;

 private:
  friend class WatchedCommands;

  Trace::Subject* subject(std::string_view name, Trace::Activity activity) const;

  Device* device_;
  u32 client_;
  Trace* trace_;
  std::filesystem::path record_folder_;
  bool waits_;  // For each command, to take its time by the device's clock.
  std::string device_name_;
  std::array<Trace::Subject*, 5> errands_{};
  Trace::Subject* waiting_ = nullptr;
};

// Stands in front of a device or one of its own streams, where a command's buffers hold what it will see.
class WatchedCommands final : public Commands {
 public:
  // `stream` is null where the commands go to the device.
  WatchedCommands(const Watcher& watcher, StreamId id, DeviceStream* stream = nullptr);

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override;
  void copy(const AnyBuffer& from, const AnyBuffer& to) override;
  void clear(const AnyBuffer& buffer) override;
  void replay(const std::shared_ptr<const DeviceGraph>& graph) override;

  // For what is not one of `Commands`.
  void run(Watcher::Errand errand, u64 bytes, const std::function<void()>& action) const;

 private:
  template <class Action>
  void trace(Trace::Subject* subject, u64 amount, const Action& action) const;

  const Watcher* watcher_;
  StreamId id_;
  DeviceStream* stream_;
  Commands* inner_;
};

// Calls `action`, which `commands` sees unless it is null.
template <class Action>
void watch(const WatchedCommands* commands, Watcher::Errand errand, u64 bytes, const Action& action) {
  commands == nullptr ? action() : commands->run(errand, bytes, std::cref(action));
}

}  // namespace kiln::runtime
