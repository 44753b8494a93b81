#pragma once

#include <thread>

#include "runtime/client/client_state.hpp"
#include "runtime/observe/log.hpp"

namespace kiln::runtime {

// A kernel that has been traced and accepted. It needs nothing more of its request, so any thread can compile it.
class CompileJob {
 public:
  CompileJob(ClientState& state, const Request& request, const KernelSource& source, bool in_pieces);

  // From the disk cache, or else from the device's compiler and into the disk cache.
  [[nodiscard]] std::shared_ptr<const Launchable> run() const;

 private:
  [[nodiscard]] std::shared_ptr<const Launchable> make() const;
  [[nodiscard]] std::string disk_key() const;
  [[nodiscard]] std::shared_ptr<const DeviceKernel> restore(const std::string& key) const;
  [[nodiscard]] std::shared_ptr<const DeviceKernel> compile(const std::string& key) const;
  void account(const DeviceKernel& code, bool was_on_disk, Clock::time_point start) const;

  ClientState* state_;
  Clock::time_point created_ = Clock::now();
  std::shared_ptr<const ir::Function> function_;
  std::shared_ptr<const ir::Function> to_run_;  // Another on the `check` device.
  Specialisation specialisation_;
  bool in_pieces_;
  std::thread::id traced_on_ = std::this_thread::get_id();
  Clock::duration tracing_{};
  std::optional<LoggedMiss> log_;
};

// Stands for the sources that this kiln was built from.
extern const char* const kBuildId;

}  // namespace kiln::runtime
