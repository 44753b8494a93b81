// The jobs of `database_kernels.cpp`, as loops for a CPU.

#include <algorithm>
#include <array>
#include <vector>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

void group_by(Span<float> sums, unsigned* counts, const unsigned* keys, const float* values, int n) {
#pragma omp parallel
  {
    std::vector<float> own_sums(sums.size);
    std::vector<unsigned> own_counts(sums.size);
#pragma omp for nowait
    for (int i = 0; i < n; ++i) {
      const unsigned key = keys[i];
      own_sums[key] += values[i];
      ++own_counts[key];
    }
#pragma omp critical
    for (int key = 0; key < sums.size; ++key) {
      sums.data[key] += own_sums[key];
      counts[key] += own_counts[key];
    }
  }
}

void hash_probe(unsigned* out, const unsigned* keys, const unsigned* table_keys, const unsigned* table_values,
                unsigned slots, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    unsigned slot = keys[i] * 2654435761U % slots;
    while (table_keys[slot] != 0 && table_keys[slot] != keys[i]) slot = slot + 1 == slots ? 0 : slot + 1;
    out[i] = table_keys[slot] != 0 ? table_values[slot] : 0;
  }
}

// A block's rows are collected with no branch, and then take their room in the list with one atomic.
void filter(unsigned* rows, unsigned* count, const float* values, float limit, unsigned ring_mask, int n) {
  constexpr int kBlock = 2048;
#pragma omp parallel for
  for (int block = 0; block < n; block += kBlock) {
    std::array<unsigned, kBlock> passed;  // NOLINT(*-member-init)
    unsigned size = 0;
    for (int i = block; i < std::min(block + kBlock, n); ++i) {
      passed[size] = i;
      size += values[i] < limit ? 1 : 0;
    }
    unsigned first = 0;
#pragma omp atomic capture
    {
      first = *count;
      *count += size;
    }
    for (unsigned at = 0; at < size; ++at) rows[(first + at) & ring_mask] = passed[at];
  }
}

void revenue(float* total, const unsigned* date, const float* discount, const float* quantity, const float* price,
             int n) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) {
    const bool passes =
        date[i] >= 365 && date[i] < 730 && discount[i] >= 0.05F && discount[i] <= 0.07F && quantity[i] < 24;
    sum += passes ? price[i] * discount[i] : 0;
  }
  *total += static_cast<float>(sum);
}

// A batch of keys is searched in step and with no branch on the data, so that their loads overlap.
void lower_bound(unsigned* __restrict out, const unsigned* keys, const unsigned* sorted, int size, int n) {
  constexpr int kBatch = 128;
#pragma omp parallel for
  for (int begin = 0; begin < n; begin += kBatch) {
    const int end = std::min(begin + kBatch, n);
    std::fill(out + begin, out + end, 0);
    for (int left = size; left > 0; left = left == 1 ? 0 : left - (left / 2)) {
      const int half = std::max(left / 2, 1);
#pragma omp simd
      for (int i = begin; i < end; ++i) out[i] += sorted[static_cast<int>(out[i]) + half - 1] < keys[i] ? half : 0;
    }
  }
}

void string_hash(unsigned* out, const unsigned* offsets, const Byte* text, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    unsigned hash = 2166136261U;
    for (unsigned at = offsets[i]; at < offsets[i + 1]; ++at) hash = (hash ^ text[at]) * 16777619U;
    out[i] = hash;
  }
}

}  // namespace

HostLoops database_loops() {
  return {host_loop("group_by", group_by),       host_loop("hash_probe", hash_probe),
          host_loop("filter", filter),           host_loop("revenue", revenue),
          host_loop("lower_bound", lower_bound), host_loop("string_hash", string_hash)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
