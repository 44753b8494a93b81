#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// A read of a scalar that nobody had written.
struct UninitialisedRead {
  const Instruction* access;
  std::uint32_t unit;
  std::uint64_t index;
  const std::byte* address;
};

// Tracks the values that derive from uninitialised memory through one cube. The read itself is not a fault: a kernel
// may load a value that a `select` then discards, or load a line in order to change one lane. The checker reports a
// tainted value only when it is used, for example in a branch, as an index or in a store to a buffer.
class Taint {
 public:
  using Origin = std::uint32_t;  // The `UninitialisedRead` that tainted a value, counted from 1, or 0 if none did.

  explicit Taint(std::span<const Bits> frames) : frames_(frames) {}

  void clear();
  [[nodiscard]] bool is_active() const { return !reads_.empty(); }

  Origin add(const UninitialisedRead& read);
  [[nodiscard]] const UninitialisedRead& read(Origin origin) const { return reads_[origin - 1]; }

  // `of` is the taint of a unit's value, and `follow` propagates taint through an instruction. They require
  // `is_active`.
  Origin& of(const Unit& unit, Slot slot) {
    return slots_[static_cast<std::size_t>(unit.frame - frames_.data()) + slot];
  }
  void follow(const Instruction& instruction, const Unit& unit);  // For one that involves no memory or other unit.
  void follow(const Instruction& instruction, std::span<const Unit> plane);

  // These track the taint of values that are stored in shared and local arrays.
  [[nodiscard]] Origin at(const std::byte* address) const;
  void set(const std::byte* address, Origin origin);
  void clear(const std::byte* first, const std::byte* end);

 private:
  Origin of_lane(const Instruction& instruction, const Unit& unit, Slot lane);

  std::span<const Bits> frames_;
  std::vector<Origin> slots_;
  std::vector<UninitialisedRead> reads_;
  std::map<const std::byte*, Origin> stored_;
};

}  // namespace kiln::ir::interpreter
