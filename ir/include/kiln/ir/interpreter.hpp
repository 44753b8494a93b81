#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace kiln::ir {

// Runs a well-formed function one unit at a time, on the calling thread. It defines what the IR means: a compiler is
// right if its code gives the same results.
class Interpreter {
 public:
  static constexpr std::uint32_t kMaxCubeUnits = 1024;
  static constexpr std::uint32_t kMaxPlaneDim = 64;

  // Keeps no reference to the function. Throws an `Error` if the cube, the plane or their memory is too large.
  Interpreter(const Function& function, std::uint32_t plane_dim);
  Interpreter(Interpreter&& other) noexcept;
  Interpreter& operator=(Interpreter&& other) noexcept;
  ~Interpreter();

  // `arguments` has, for each parameter in order, a buffer's address and its length in elements (lines, for an array of
  // lines), or a scalar's or an extent's bits. Allocates nothing. Calls from several threads take turns.
  //
  // Throws an `Error` with the C++ line where a compiled kernel could do anything: at an unchecked access out of
  // bounds, and at a barrier or plane operation that only some of its units reach. It can be run again afterwards.
  void run(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln::ir
