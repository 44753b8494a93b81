#pragma once

#include <kiln/ir/interpreter.hpp>
#include <kiln/runtime/client.hpp>

#include <memory>
#include <mutex>

#include "runtime/devices/common/host_device.hpp"

namespace kiln::runtime::interp {

class InterpDevice : public HostDevice {
 public:
  InterpDevice(std::string name, std::string description, const ClientOptions& options,
               std::optional<ir::Checks> checks = {});

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override;
  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    run(*kernel, dispatch, {});
  }
  [[nodiscard]] bool checks() const override { return checks_.has_value(); }

 protected:
  void run(const DeviceKernel& kernel, const Dispatch& dispatch, std::span<const ir::BufferHistory> histories);

 private:
  std::optional<ir::Checks> checks_;
  std::mutex running_;  // One kernel at a time, so that atomics hold between kernels too.
};

std::shared_ptr<Device> open_check_device(u32 index, const ClientOptions& options);

}  // namespace kiln::runtime::interp
