#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

// What the library is set beside. Each function gives a job that is ready to run again and again, on the device's
// pointers.
namespace kiln::benchmarks {

struct Peer {
  std::string name;
  std::function<void()> run;
  bool has_results = true;  // A pass over memory has none.
};

struct Product {
  const void* a;
  const void* b;
  void* out;
  int m;
  int n;
  int k;
  bool is_f16;
};

struct LibraryPeers {
  Peer (*sum)(const float* in, float* out, std::size_t size);
  Peer (*scan)(const std::uint32_t* in, std::uint32_t* out, std::size_t size);
  Peer (*sort)(std::uint32_t* keys, std::size_t size);
  Peer (*matmul)(const Product& product);
};

LibraryPeers cpu_peers();
LibraryPeers cuda_peers();  // On the legacy default stream, where kiln's own work goes.

}  // namespace kiln::benchmarks
