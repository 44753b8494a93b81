#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <vector>

namespace kiln {

struct MeasureOptions {
  // How long to run before the first sample, and about how long to go on sampling.
  Seconds warm_up{0.05};
  Seconds duration{0.5};
  // However long they take.
  u32 least_samples = 5;
  // Pushes the data out of the device's caches before each call.
  bool cold_caches = false;
  // Runs before each call, and is not timed. It can restore what a kernel changes in place.
  std::function<void()> prepare{};
  // Gets the share of the sampling that is done, from 0 to 1.
  std::function<void(double)> progress{};
};

// Each time but `compile` is of one call, by the device's clock.
struct MeasureResult {
  Seconds median{};
  Seconds spread{};  // Half the distance between the quartiles.
  Seconds least{};
  Seconds compile{};  // Spent on tracing kernels, and on compiling them or loading them from disk. It is in no sample.
  u32 batch = 1;      // The calls in each sample. Short ones are timed together, so that the clock does not count.
  std::vector<Seconds> samples{};  // In the order in which they were taken.
};

// Times `launches`, which gives its work to this client or its streams. It is called many times.
MeasureResult measure(const Client& client, const std::function<void()>& launches, const MeasureOptions& options = {});

namespace runtime {

// Takes samples of work that it has compiled and warmed up.
class Sampler {
 public:
  Sampler(const Client& client, std::function<void()> launches, const MeasureOptions& options);

  [[nodiscard]] u32 batch() const { return batch_; }

  // Of a whole batch.
  [[nodiscard]] Seconds take() const;

 private:
  Client client_;
  std::function<void()> launches_;
  std::function<void()> prepare_;
  std::function<void()> evict_;
  u32 batch_ = 1;
};

// The statistics of at least one sample.
MeasureResult summarise(std::vector<Seconds> samples);

}  // namespace runtime
}  // namespace kiln
