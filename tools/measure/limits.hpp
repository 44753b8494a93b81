#pragma once

#include <kiln/runtime/dynamic_kernel.hpp>

#include <map>

namespace kiln::tools {

// The best that plain kernels attain on one device.
class Limits {
 public:
  // `duration` is about how long to spend on each.
  Limits(const Client& client, Seconds duration) : client_(client), duration_(duration) {}

  // In FLOP/s, of f32 or f64. It is the best of the measurements so far, since one may fall in a busy spell.
  void measure_arithmetic(ir::Scalar scalar);
  [[nodiscard]] double arithmetic(ir::Scalar scalar) const { return arithmetic_.at(scalar); }

  // In bytes a second, for a pass over this much memory, which the caches may hold unless they are cold. Each
  // is measured when it is first asked for.
  double streaming(u64 bytes, bool cold);
  double main_memory();

 private:
  [[nodiscard]] Seconds least_time(const std::function<void()>& launch, Seconds duration, bool cold = false) const;
  [[nodiscard]] double measure_streaming(u64 bytes, bool cold) const;
  [[nodiscard]] u64 most_bytes_worth_a_pass() const;

  Client client_;
  Seconds duration_;
  std::map<ir::Scalar, double> arithmetic_;
  std::map<std::pair<u64, bool>, double> streaming_;
  u64 most_bytes_ = 0;
};

}  // namespace kiln::tools
