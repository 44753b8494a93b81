#include "device.hpp"

namespace kiln::runtime {

Seconds Device::time(const std::function<void()>& work) {
  sync();
  const auto start = std::chrono::steady_clock::now();
  work();
  sync();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace kiln::runtime
