#pragma once

#include <kiln/ir/interpreter.hpp>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/interpreter/check/faults.hpp"
#include "ir/interpreter/check/races.hpp"

namespace kiln::ir::interpreter {

// The `check` device's dynamic analysis. It observes the interpreter's instructions, and throws an `Error` for the
// first out-of-bounds access, data race or use of uninitialised memory.
class Checker {
 public:
  Checker(const Program& program, const Cube& cube, const Memory& memory, Checks checks, std::span<const Bits> frames,
          std::span<const std::byte> shared);

  // Checks one launch, whose arguments must already be bound. `run` interprets the kernel, and calls the methods below.
  void watch(std::span<const BufferHistory> histories, const std::function<void()>& run);

  void start_cube();

  void observe(const Instruction& instruction, const Unit& unit) {
    const Code code = instruction.code;
    if ((code >= Code::load && code <= Code::fence) || taint_.is_active() || suspicion_) inspect(instruction, unit);
  }

  // Call this when all units of a cube or a plane have reached a barrier or a plane operation, before they go on.
  void observe_together(std::span<const Unit> units);

 private:
  struct Array {
    std::byte* written = nullptr;  // Shadow memory: the byte at a scalar's offset says whether it was written.
    bool may_race = false;
  };

  struct Launch {
    Launch(std::uint32_t units, std::uint32_t plane_dim, bool has_fences) : order(units, plane_dim, has_fences) {}

    HappensBefore order;
    RaceFinder races{order};
  };

  // A use of uninitialised memory that is not reported yet. Units run one after another, so another unit may still
  // write to that address without synchronising. The real fault is then a data race, which is reported instead.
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
  void suspect(const Instruction& instruction, const Unit& unit, const UninitialisedRead& read, std::string_view how);
  [[nodiscard]] std::byte* written_flag(const Instruction& access, const std::byte* address) const;
  [[nodiscard]] Culprit culprit(const Instruction& instruction, const Unit& unit) const;

  const Program* program_;
  const Cube* cube_;
  const Memory* memory_;
  Checks checks_;
  std::span<const std::byte> shared_;
  std::vector<std::byte> shared_written_;
  ResourceTable<bool> is_changed_;
  std::vector<ResourceId> by_start_;  // The buffers, sorted by their addresses in the last launch.
  bool has_fences_ = false;
  ResourceTable<Array> arrays_;
  Faults faults_;
  Taint taint_;
  std::optional<Launch> launch_;
  std::optional<Suspicion> suspicion_;
};

}  // namespace kiln::ir::interpreter
