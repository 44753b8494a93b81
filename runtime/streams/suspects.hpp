#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/support/error.hpp>

#include <array>
#include <memory>
#include <mutex>
#include <string>

namespace kiln::runtime {

// A stream's number within its client. The client's own work has 0, and is ordered with that of every stream.
enum class StreamId : u64 { own = 0 };

using KernelName = std::shared_ptr<const std::string>;

// Remembers the kernels that have been launched since the last successful wait. A driver reports a fault late, and does
// not say which kernel caused it, so the error message lists these.
class Suspects {
 public:
  // Notes a launch. It does not allocate.
  void add(const KernelName& name, StreamId stream);

  // Call `mark` before a wait. If the wait succeeds, pass the mark to `acquit`, which forgets the launches up to it.
  u64 mark();
  void acquit(StreamId stream, u64 mark);

  // Returns text such as `launched since the last wait: kernel "a"`, or an empty string if there are no suspects.
  std::string describe();

  // Rethrows the error with the suspects' names appended.
  [[noreturn]] void blame(const DeviceError& error);

 private:
  struct Entry {
    KernelName name;
    StreamId stream = StreamId::own;
    u64 launch = 0;  // The number of the kernel's latest launch, or 0 if the entry is free.
  };

  std::mutex mutex_;
  std::array<Entry, 8> entries_;
  u64 launches_ = 0;
  u64 last_forgotten_ = 0;
};

}  // namespace kiln::runtime
