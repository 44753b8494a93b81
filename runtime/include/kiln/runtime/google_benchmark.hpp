#pragma once

// An adapter for programs that link Google Benchmark. kiln does not link it, so <kiln/kiln.hpp> omits this header.

#include <kiln/runtime/measure.hpp>

#include <benchmark/benchmark.h>

namespace kiln {

// Runs the whole `state` loop of a benchmark, which must be registered with `UseManualTime()`. The benchmark reports
// the device's time for one call of `launches`, without compilation. Google Benchmark decides how long to sample.
inline void measure(benchmark::State& state, const Client& client, const std::function<void()>& launches,
                    const MeasureOptions& options = {}) {
  const runtime::Sampler sampler(client, launches, options);
  while (state.KeepRunningBatch(sampler.batch())) state.SetIterationTime(sampler.take().count());
}

}  // namespace kiln
