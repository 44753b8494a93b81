#pragma once

// What a benchmark program supplies. `driver.cpp` has its `main`, so all are checked and timed by the same code.

#include "workload.hpp"

#include <memory>
#include <string>

namespace kiln::benchmarks {

// A problem whose arguments are on a device.
class Job {
 public:
  virtual ~Job() = default;

  // Launches the kernel and waits for it. The first call compiles that kernel, and no other.
  virtual void run() = 0;

  // Overwrites `contents`, which has the right type and size, with the buffer that is argument `index`.
  virtual void read(std::size_t index, Argument& contents) = 0;
};

class Runner {
 public:
  virtual ~Runner() = default;

  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Job> upload(const Problem& problem) = 0;
};

// An empty `device` means the default one.
std::unique_ptr<Runner> open_runner(const std::string& device);

}  // namespace kiln::benchmarks
