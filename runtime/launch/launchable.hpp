#pragma once

#include <atomic>

#include "runtime/launch/launch_rules.hpp"
#include "runtime/launch/reports.hpp"
#include "runtime/streams/suspects.hpp"

namespace kiln::runtime {

// A device's kernel, with what the runtime must know at each launch.
struct Launchable {
  // Of one that kiln did not generate.
  Launchable(std::string_view own_name, std::shared_ptr<const DeviceKernel> own_code)
      : name(std::make_shared<const std::string>(own_name)), code(std::move(own_code)) {}

  Launchable(const ir::Function& function, std::shared_ptr<const DeviceKernel> own_code);

  KernelName name;
  std::shared_ptr<const DeviceKernel> code;
  std::vector<LaunchRule> rules;
  std::vector<Use> uses;  // Of its buffers, in order.
  std::shared_ptr<const ir::ReportLog> report_log;
  std::shared_ptr<const ir::Function> checked;  // On the `check` device, what each launch must trace again.
  bool takes_pieces = false;                    // It is from `ir::split_grid`.
  mutable std::atomic<u64> logged_hits{0};
};

// Of its buffer parameters, in order.
std::vector<Use> buffer_uses(const ir::Function& function);

// What only the launch of a `TypedKernel` can ask for. `Dispatch` gives the meanings.
struct LaunchExtras {
  u32 shared_bytes = 0;
  bool is_awaited = false;
};

// Makes the checks that depend on the kernel, and gives the client the launch. The grid has units.
void enqueue(const Client& client, const Launchable& kernel, Request& request, CubeCount cube_count,
             LaunchExtras extras = {});

}  // namespace kiln::runtime
