#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// A read of a scalar that nobody had written.
struct BlindRead {
  const Instruction* access;
  std::uint32_t unit;
  std::uint64_t index;
  const std::byte* address;
};

// Follows the values that come from such reads through one cube. Reading is no fault: a kernel may load what it then
// does not choose, or change one lane of a line.
class Taint {
 public:
  using Origin = std::uint32_t;  // Counts the reads from 1. 0 for a sound value.

  explicit Taint(std::span<const Bits> frames) : frames_(frames) {}

  void clear();
  [[nodiscard]] bool is_active() const { return !reads_.empty(); }

  Origin add(const BlindRead& read);
  [[nodiscard]] const BlindRead& read(Origin origin) const { return reads_[origin - 1]; }

  // These need `is_active`.
  Origin& of(const Unit& unit, Slot slot) {
    return slots_[static_cast<std::size_t>(unit.frame - frames_.data()) + slot];
  }
  void follow(const Instruction& instruction, const Unit& unit);  // One that touches no memory and no other unit.
  void follow(const Instruction& instruction, std::span<const Unit> plane);

  // In shared and local arrays.
  [[nodiscard]] Origin at(const std::byte* address) const;
  void set(const std::byte* address, Origin origin);
  void clear(const std::byte* first, const std::byte* end);

 private:
  Origin of_lane(const Instruction& instruction, const Unit& unit, Slot lane);

  std::span<const Bits> frames_;
  std::vector<Origin> slots_;
  std::vector<BlindRead> reads_;
  std::map<const std::byte*, Origin> stored_;
};

}  // namespace kiln::ir::interpreter
