#pragma once

#include <vector>

#include "ir/interpreter/memory.hpp"
#include "ir/interpreter/work.hpp"

namespace kiln::ir::interpreter {

// Steps of this length, modulo `count`, meet each number once, and cover them evenly wherever they stop.
std::uint64_t scattering_stride(std::uint64_t count);

// Sees each instruction of a sample of cubes, and estimates the work of them all.
class Counter {
 public:
  // The memory is bound. Resources from `own_resources` on are not the kernel's own.
  Counter(const Program& program, const Memory& memory, std::size_t own_resources, std::uint64_t max_cube_steps);

  void observe(const Instruction& instruction, const Unit& unit) {
    ++runs_[static_cast<std::size_t>(&instruction - program_->instructions.data())];
    if (++steps_ > cube_deadline_) give_up();
    if (is_access(instruction.op)) observe_access(instruction, unit);
  }

  void finish_cube();

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] Work estimate(double all_cubes) const;

 private:
  // The elements of one buffer that have been read, or those that have been written.
  struct Touched {
    std::vector<bool> elements;  // Empty if they are not counted.
    std::uint32_t element_bytes = 0;
    std::uint64_t count = 0;
    std::vector<std::uint64_t> count_after_cubes{0};
  };

  void observe_access(const Instruction& access, const Unit& unit);
  [[noreturn]] void give_up() const;

  const Program* program_;
  const Memory* memory_;
  std::uint64_t max_cube_steps_;
  std::uint64_t cube_deadline_;
  std::uint64_t steps_ = 0;
  std::uint64_t cubes_ = 0;
  std::vector<std::uint64_t> runs_;  // Of each instruction.
  std::vector<Touched> touched_;     // Two for each resource.
};

}  // namespace kiln::ir::interpreter
