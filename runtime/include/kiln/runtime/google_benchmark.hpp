#pragma once

// For programs that link Google Benchmark. kiln itself does not, and <kiln/kiln.hpp> leaves this out.

#include <kiln/runtime/measure.hpp>

#include <benchmark/benchmark.h>

namespace kiln {

// The whole loop of a benchmark that is registered with `UseManualTime()`, which then reports the device's time for one
// call of `launches`, with compiling left out. Google Benchmark decides for how long to sample.
inline void measure(benchmark::State& state, const Client& client, const std::function<void()>& launches,
                    const MeasureOptions& options = {}) {
  const runtime::Sampler sampler(client, launches, options);
  while (state.KeepRunningBatch(sampler.batch())) state.SetIterationTime(sampler.take().count());
}

}  // namespace kiln
