#pragma once

#include <kiln/runtime/request.hpp>

namespace kiln::runtime {

// What a compiler may assume of each buffer of a launch. It takes linear time, and up to 64 buffers need no heap.
class BufferFacts {
 public:
  explicit BufferFacts(const Request& request);

  [[nodiscard]] Specialisation::BufferFacts of(const Slot& buffer) const { return facts_.span()[buffer.value]; }

 private:
  detail::InlineVector<Specialisation::BufferFacts, 64> facts_;
};

bool has_large_buffers(const Request& request);

}  // namespace kiln::runtime
