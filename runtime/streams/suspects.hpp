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

// The kernels that are not yet known to have run well. A driver reports a fault later, and does not say whose it is.
class Suspects {
 public:
  // Does not use the heap.
  void add(const KernelName& name, StreamId stream);

  // Take a mark before a wait, and acquit after it.
  u64 mark();
  void acquit(StreamId stream, u64 mark);

  // Such as `launched since the last wait: kernel "a"`. Empty if there are none.
  std::string describe();

  // Throws the error again, with their names.
  [[noreturn]] void blame(const DeviceError& error);

 private:
  struct Entry {
    KernelName name;
    StreamId stream = StreamId::own;
    u64 launch = 0;  // Its latest. 0 in an entry that is free.
  };

  std::mutex mutex_;
  std::array<Entry, 8> entries_;
  u64 launches_ = 0;
  u64 last_forgotten_ = 0;
};

}  // namespace kiln::runtime
