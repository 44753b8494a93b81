#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace kiln::ir {

// Makes the interpreter throw at a write out of bounds, a data race, or a use of memory that nobody wrote.
struct Checks {
  bool reads = false;  // At a read out of bounds too.
};

// What checks need to know of a buffer.
struct BufferHistory {
  // A byte for each of the buffer's, which is not zero once that has been written. Null if all have.
  std::byte* written = nullptr;
  std::uint32_t argument = 0;  // Its number in messages.
};

// Runs a well-formed function one unit at a time, on the calling thread. It defines what the IR means: a compiler is
// right if its code gives the same results.
class Interpreter {
 public:
  static constexpr std::uint32_t kMaxCubeUnits = 1024;
  static constexpr std::uint32_t kMaxPlaneDim = 64;

  // Keeps no reference to the function. Throws an `Error` if the cube, the plane or their memory is too large.
  // Reports and matrices mean what their expansions do, so a function with reports takes one more buffer.
  Interpreter(const Function& function, std::uint32_t plane_dim, std::optional<Checks> checks = {});
  Interpreter(Interpreter&& other) noexcept;
  Interpreter& operator=(Interpreter&& other) noexcept;
  ~Interpreter();

  // `arguments` has, for each parameter in order, a buffer's address and its length in elements (lines, for an array of
  // lines), or a scalar's or an extent's bits. `histories` is empty, or has an entry for each buffer. Only checks
  // allocate. Calls from several threads take turns.
  //
  // Throws an `Error` with the C++ line where a compiled kernel could do anything: at an unchecked access out of
  // bounds, and at a barrier or plane operation that only some of its units reach. It can be run again afterwards.
  void run(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
           std::span<const BufferHistory> histories = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln::ir
