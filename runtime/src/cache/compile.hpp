#pragma once

#include "client_state.hpp"

namespace kiln::runtime {

// A kernel that has been traced and accepted. It needs nothing more of its request, so any thread can compile it.
class CompileJob {
 public:
  CompileJob(ClientState& state, const Request& request, const KernelSource& source, bool in_pieces);

  // From the disk cache, or else from the device's compiler and into the disk cache.
  [[nodiscard]] std::shared_ptr<const Launchable> run() const;

 private:
  [[nodiscard]] std::string disk_key() const;
  [[nodiscard]] std::shared_ptr<const DeviceKernel> restore(const std::string& key) const;
  [[nodiscard]] std::shared_ptr<const DeviceKernel> compile(const std::string& key) const;

  ClientState* state_;
  std::shared_ptr<const ir::Function> function_;
  std::shared_ptr<const ir::Function> to_run_;  // Another on the `check` device.
  Specialisation specialisation_;
  bool in_pieces_;
};

// Stands for the sources that this kiln was built from.
extern const char* const kBuildId;

}  // namespace kiln::runtime
