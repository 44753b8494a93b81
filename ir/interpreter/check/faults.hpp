#pragma once

#include <kiln/support/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>

#include "ir/interpreter/check/taint.hpp"
#include "ir/interpreter/memory.hpp"

namespace kiln::ir::interpreter {

// An access, and who made it.
struct Culprit {
  const Instruction* access;
  std::uint32_t unit;
  std::uint64_t cube;  // As `cube_pos()`.
};

// Builds the error messages for the faults that the checker finds.
class Faults {
 public:
  Faults(const Program& program, const Cube& cube)
      : program_(&program), cube_(&cube), arguments_(program.header.resources.size()) {}

  void set_argument(ResourceId buffer, std::uint32_t number) { arguments_[buffer] = number; }

  [[nodiscard]] Error out_of_bounds(Culprit culprit, const Unit& running, std::uint64_t length) const;
  [[nodiscard]] Error race(Culprit later, Culprit earlier, std::uint64_t index) const;

  // `use` says how the value was used, and completes the phrase "and unit 3 ...". It is empty if the read is itself the
  // use, as in an atomic.
  [[nodiscard]] Error unwritten(Culprit user, std::string_view use, const UninitialisedRead& read) const;

 private:
  [[nodiscard]] Error error(const Instruction& at, std::string_view what) const;
  [[nodiscard]] std::string array(const Instruction& access) const;
  [[nodiscard]] std::string unit(Culprit culprit) const;
  [[nodiscard]] std::string place(const Instruction& instruction) const;

  const Program* program_;
  const Cube* cube_;
  ResourceTable<std::uint32_t> arguments_;
};

}  // namespace kiln::ir::interpreter
