#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/interpreter/program.hpp"
#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// A program's resources. Each array has storage of its own, so the results do not depend on a layout.
class Memory {
 public:
  // Only measures. The cube is named in messages.
  Memory(const Program& program, const Cube& cube);

  [[nodiscard]] std::uint64_t shared_bytes() const { return shared_bytes_; }
  [[nodiscard]] std::uint64_t local_bytes() const { return local_bytes_; }  // For each unit.

  // `shared` is a block of `shared_bytes`, aligned for any scalar.
  void bind(std::span<const std::uint64_t> arguments, std::byte* shared);

  [[nodiscard]] Bits value(ResourceId scalar) const { return bindings_[scalar].value; }
  [[nodiscard]] std::uint64_t length(ResourceId array) const { return bindings_[array].length; }

  [[nodiscard]] std::byte* data(ResourceId array) const { return bindings_[array].data; }

  // Every access goes through here. Null if it touches no memory.
  [[nodiscard]] std::byte* locate(const Instruction& access, const Unit& unit) const;
  [[nodiscard]] std::byte* locals_of(ResourceId array, const Unit& unit) const {
    return unit.locals + bindings_[array].offset;
  }

  void load(const Instruction& access, const Unit& unit) const;
  void store(const Instruction& access, const Unit& unit) const;
  void update(const Instruction& atomic, const Unit& unit) const;
  void clear(const Instruction& clear, const Unit& unit) const;

 private:
  struct Binding {
    std::byte* data = nullptr;  // Not for a local array, which each unit has a copy of.
    std::uint64_t offset = 0;   // In the shared block, or in a unit's locals.
    std::uint64_t length = 0;
    Bits value = 0;
  };

  [[noreturn]] void fail_out_of_bounds(const Instruction& access, const Unit& unit) const;

  const Program* program_;
  const Cube* cube_;
  ResourceTable<Binding> bindings_;
  std::vector<std::vector<std::byte>> tables_;
  std::size_t argument_count_ = 0;
  std::uint64_t shared_bytes_ = 0;
  std::uint64_t local_bytes_ = 0;
};

}  // namespace kiln::ir::interpreter
