#pragma once

#include <kiln/codegen/arguments.hpp>

#include <bit>
#include <cstring>

#include "device.hpp"

namespace kiln::runtime {

// Writes a launch's arguments where the layout has them.
inline void pack_arguments(const codegen::ArgumentLayout& layout, const Dispatch& dispatch, std::byte* block) {
  static_assert(std::endian::native == std::endian::little);
  using Kind = codegen::ArgumentLayout::Kind;
  for (const codegen::ArgumentLayout::Field& field : layout.fields) {
    const Slot& slot = dispatch.slots[field.parameter];
    u64 word = slot.value;
    if (field.kind == Kind::address) word = address_of(dispatch.buffers[slot.value]);
    if (field.kind == Kind::length) word = dispatch.buffers[slot.value].size / slot.type.lanes;
    std::memcpy(block + field.offset, &word, field.bytes);
  }
}

}  // namespace kiln::runtime
