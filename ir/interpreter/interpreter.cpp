#include <kiln/ir/interpreter.hpp>
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <bit>
#include <mutex>

#include "ir/interpreter/executor.hpp"
#include "ir/interpreter/work.hpp"
#include "ir/passes/expand_copies.hpp"
#include "ir/passes/expand_for_loops.hpp"
#include "ir/passes/expand_reports.hpp"
#include "ir/passes/matrices/expand_matrices.hpp"
#include "ir/report_log.hpp"

namespace kiln::ir {
namespace {

interpreter::Program program_of(const Function& function, std::uint32_t plane_dim) {
  constexpr std::uint32_t kMaxPlaneDim = Interpreter::kMaxPlaneDim;
  constexpr std::uint32_t kMaxCubeUnits = Interpreter::kMaxCubeUnits;
  if (plane_dim < 1 || plane_dim > kMaxPlaneDim) {
    fail(function, {}, fmt::format("the interpreter's planes have 1 to {} units, not {}", kMaxPlaneDim, plane_dim));
  }
  if (const CubeDim cube = function.cube_dim; cube.units() < 1 || cube.units() > kMaxCubeUnits) {
    fail(function, {},
         fmt::format("the cube dim is ({}, {}, {}), and the interpreter's limit is 1 to {} units in a cube", cube.x,
                     cube.y, cube.z, kMaxCubeUnits));
  }
  const Function plain = expand_matrices(expand_reports(expand_copies(function)), plane_dim);
  return interpreter::flatten(expand_for_loops(plain, Counting::flagged));
}

}  // namespace

struct Interpreter::State {
  State(const Function& function, std::uint32_t plane_dim, std::optional<Checks> checks)
      : executor(program_of(function, plane_dim), plane_dim, checks) {}

  std::mutex mutex;
  interpreter::Executor executor;
};

Interpreter::Interpreter(const Function& function, std::uint32_t plane_dim, std::optional<Checks> checks)
    : state_(support::isolated(function.nodes.size(),
                               [&] { return std::make_unique<State>(function, plane_dim, checks); })) {}

Interpreter::Interpreter(Interpreter&& other) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&& other) noexcept = default;
Interpreter::~Interpreter() = default;

void Interpreter::run(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
                      std::span<const BufferHistory> histories) const {
  const std::scoped_lock lock(state_->mutex);
  const support::DefaultFloatMode mode;
  support::translating_errors([&] { state_->executor.run(arguments, cube_count, histories); });
}

Work count_work(const Function& function, std::uint32_t plane_dim, std::span<const std::uint64_t> arguments,
                std::array<std::uint32_t, 3> cube_count, std::uint64_t steps) {
  return support::isolated(function.nodes.size(), [&] {
    std::vector<std::uint64_t> all(arguments.begin(), arguments.end());
    std::vector<std::uint32_t> reports(has_reports(function) ? ReportLog(function).words() : 0);
    if (!reports.empty()) all.insert(all.end(), {std::bit_cast<std::uintptr_t>(reports.data()), reports.size()});
    interpreter::Executor executor(program_of(function, plane_dim), plane_dim, std::nullopt);
    return executor.count(all, cube_count, function.resources.size(), steps);
  });
}

}  // namespace kiln::ir
