#pragma once

// What a benchmark program supplies. `driver.cpp` has its `main`, so all are checked and timed by the same code.

#include <memory>
#include <string>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

// A problem whose arguments are on a device.
class Job {
 public:
  virtual ~Job() = default;

  // The first launch compiles that kernel, and no other.
  virtual void launch() = 0;
  virtual void wait() = 0;

  void run(int launches = 1) {
    for (int done = 0; done < launches; ++done) launch();
    wait();
  }

  [[nodiscard]] virtual bool has_results() const { return true; }

  // Overwrites `contents`, which has the right type and size, with the buffer that is argument `index`.
  virtual void read(std::size_t index, Argument& contents) = 0;
};

class Runner {
 public:
  virtual ~Runner() = default;

  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual bool has(const std::string& /*workload*/) const { return true; }
  [[nodiscard]] virtual std::unique_ptr<Job> upload(const Problem& problem) = 0;
};

struct Settings {
  std::string device;      // Empty for the default one.
  bool unchecked = false;  // Hand-written kernels never have bounds checks.
};

std::unique_ptr<Runner> open_runner(const Settings& settings);

}  // namespace kiln::benchmarks
