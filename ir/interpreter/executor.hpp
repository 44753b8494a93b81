#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/interpreter/check/checker.hpp"
#include "ir/interpreter/counter.hpp"
#include "ir/interpreter/memory.hpp"
#include "ir/interpreter/program.hpp"
#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// Holds the state of one cube, and decides which unit runs: cube after cube, plane after plane up to each `sync_cube`,
// and unit after unit up to each plane operation.
class Executor {
 public:
  Executor(Program program, std::uint32_t plane_dim, std::optional<Checks> checks);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() = default;

  void run(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
           std::span<const BufferHistory> histories);

  // See `count_work` and `Counter`.
  Work count(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
             std::size_t own_resources, std::uint64_t steps);

 private:
  void allocate(std::optional<Checks> checks);
  void run_cubes();
  void run_cube();
  void run_plane(std::span<Unit> plane);
  void check_together(const Unit& first, const Unit& other) const;

  Program program_;
  Cube cube_;
  Memory memory_;
  std::vector<Unit> units_;
  std::vector<Bits> frames_;
  std::vector<std::byte> locals_;
  std::vector<std::byte> shared_;
  std::unique_ptr<Checker> checker_;
  std::unique_ptr<Counter> counter_;
};

}  // namespace kiln::ir::interpreter
