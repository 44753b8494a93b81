#include <kiln/ir/error.hpp>
#include <kiln/runtime/buffer.hpp>

#include <fmt/core.h>

namespace kiln::detail {

runtime::Memory slice(const runtime::Memory& memory, u64 scalar_bytes, WideInteger begin, WideInteger end) {
  if (begin.negative || end.negative || begin.bits > end.bits || end.bits > memory.size) {
    throw Error(
        fmt::format("cannot slice [{}, {}) from a buffer of {} elements", begin.text(), end.text(), memory.size));
  }
  return {memory.allocation, memory.offset + (begin.bits * scalar_bytes), end.bits - begin.bits};
}

}  // namespace kiln::detail
