#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// What some code does with the elements of one array. An atomic both reads and writes, and a `clear` writes.
struct ArrayUse {
  bool is_read = false;
  bool is_written = false;
  bool has_atomics = false;
  std::uint32_t accesses = 0;  // One in a loop counts as two.
  Location location;           // Of the first access.

  [[nodiscard]] bool is_used() const { return accesses > 0; }

  // Whether one unit may see what another wrote through this array.
  [[nodiscard]] bool may_conflict() const { return is_written && accesses > 1; }
};

// Whether the operation reads, or writes, elements of the array that it names in this slot.
constexpr bool reads_array(Op op, std::size_t slot) {
  return uses_elements(op) && (slot > 0 || info(op).effect != Effect::writes || is_atomic(op));
}
constexpr bool writes_array(Op op, std::size_t slot) { return slot == 0 && info(op).effect == Effect::writes; }

// For a region and all within it.
ResourceTable<ArrayUse> find_array_uses(const Function& function, RegionId region = RegionId::body);

}  // namespace kiln::ir
