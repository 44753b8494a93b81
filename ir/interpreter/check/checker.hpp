#pragma once

#include <kiln/ir/interpreter.hpp>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/interpreter/check/faults.hpp"
#include "ir/interpreter/check/races.hpp"

namespace kiln::ir::interpreter {

// Watches a machine, and throws an `Error` at the first fault that `Checks` names.
class Checker {
 public:
  Checker(const Program& program, const Cube& cube, const Memory& memory, Checks checks, std::span<const Bits> frames,
          std::span<const std::byte> shared);

  // For one launch, whose arguments are bound. `run` makes the calls below.
  void watch(std::span<const BufferHistory> histories, const std::function<void()>& run);

  void start_cube();

  void observe(const Instruction& instruction, const Unit& unit) {
    const Code code = instruction.code;
    if ((code >= Code::load && code <= Code::fence) || taint_.is_active() || suspicion_) inspect(instruction, unit);
  }

  // A cube or a plane is about to go on from the instruction that it waits at.
  void observe_together(std::span<const Unit> units);

 private:
  struct Array {
    std::byte* written = nullptr;  // Lies to the array's start as each scalar's flag lies to the scalar.
    bool may_race = false;
  };

  struct Launch {
    Launch(std::uint32_t units, std::uint32_t plane_dim, bool has_fences) : order(units, plane_dim, has_fences) {}

    Order order;
    RaceFinder races{order};
  };

  // A use of unwritten memory, which is a race instead if another unit turns out to write there.
  struct Suspicion {
    Error error;
    const std::byte* address;
    std::uint64_t patience;
  };

  void bind(std::span<const BufferHistory> histories);
  void inspect(const Instruction& instruction, const Unit& unit);
  [[nodiscard]] bool may_miss(const Instruction& access, const Unit& unit) const;
  void inspect_access(const Instruction& access, const Unit& unit);
  void find_race(const Instruction& access, const Unit& unit, const std::byte* address);
  void follow_load(const Instruction& access, const Unit& unit, const std::byte* address, Slot lane);
  void follow_store(const Instruction& access, const Unit& unit, const std::byte* address, Slot lane);
  void use(const Instruction& instruction, const Unit& unit, Slot slot, std::string_view how);
  void suspect(const Instruction& instruction, const Unit& unit, const BlindRead& read, std::string_view how);
  [[nodiscard]] std::byte* written_flag(const Instruction& access, const std::byte* address) const;
  [[nodiscard]] Culprit culprit(const Instruction& instruction, const Unit& unit) const;

  const Program* program_;
  const Cube* cube_;
  const Memory* memory_;
  Checks checks_;
  std::span<const std::byte> shared_;
  std::vector<std::byte> shared_written_;
  ResourceTable<bool> is_changed_;
  std::vector<ResourceId> by_start_;  // The buffers, in the last launch's order of addresses.
  bool has_fences_ = false;
  ResourceTable<Array> arrays_;
  Faults faults_;
  Taint taint_;
  std::optional<Launch> launch_;
  std::optional<Suspicion> suspicion_;
};

}  // namespace kiln::ir::interpreter
