#pragma once

#include <kiln/codegen/arguments.hpp>

#include <bit>
#include <cstring>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Writes a launch's arguments where the layout has them. `locate(memory, type)` gives what a kernel takes for an
// address.
template <class Locate>
void pack_arguments(const codegen::ArgumentLayout& layout, const Dispatch& dispatch, std::byte* block,
                    const Locate& locate) {
  static_assert(std::endian::native == std::endian::little);
  using Kind = codegen::ArgumentLayout::Kind;
  for (const codegen::ArgumentLayout::Field& field : layout.fields) {
    const Slot& slot = dispatch.slots[field.parameter];
    u64 word = slot.value;
    if (field.kind == Kind::address) word = locate(dispatch.buffers[slot.value], slot.type);
    if (field.kind == Kind::length) word = dispatch.buffers[slot.value].size / slot.type.lanes;
    std::memcpy(block + field.offset, &word, field.bytes);
  }
}

inline void pack_arguments(const codegen::ArgumentLayout& layout, const Dispatch& dispatch, std::byte* block) {
  pack_arguments(layout, dispatch, block, [](const Memory& memory, ir::Type /*type*/) { return address_of(memory); });
}

}  // namespace kiln::runtime
