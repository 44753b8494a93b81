#include "ir/interpreter/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include "ir/interpreter/plane.hpp"

namespace kiln::ir::interpreter {
namespace {

// Fills memory whose contents are unspecified, so that a kernel which counts on zeros shows it.
constexpr std::byte kJunk{0xA5};

constexpr std::uint64_t kMaxCubeStateBytes = std::uint64_t{4} << 30;

}  // namespace

Executor::Executor(Program program, std::uint32_t plane_dim, std::optional<Checks> checks)
    : program_(std::move(program)), cube_{.plane_dim = plane_dim}, memory_(program_, cube_) {
  const CubeDim dim = program_.header.cube_dim;
  cube_.dim = {dim.x, dim.y, dim.z};
  units_.resize(dim.units());
  allocate(checks);
}

void Executor::allocate(std::optional<Checks> checks) {
  // Without a `sync_cube` each plane finishes before the next starts, so they can use the same storage in turn.
  const std::size_t live = program_.syncs_cube ? units_.size() : std::min<std::size_t>(units_.size(), cube_.plane_dim);
  const std::uint64_t bytes =
      memory_.shared_bytes() + (live * (memory_.local_bytes() + (program_.frame_size * sizeof(Bits))));
  if (bytes > kMaxCubeStateBytes) {
    fail(program_.header, {},
         fmt::format("a cube's values and arrays take {} bytes, and the interpreter's limit is {}", bytes,
                     kMaxCubeStateBytes));
  }
  try {
    frames_.resize(live * program_.frame_size);
    locals_.resize(live * memory_.local_bytes(), kJunk);
    shared_.resize(memory_.shared_bytes());
  } catch (const std::bad_alloc&) {
    fail(program_.header, {}, fmt::format("out of memory: a cube's values and arrays take {} bytes", bytes));
  }
  for (std::uint32_t pos = 0; pos < units_.size(); ++pos) {
    units_[pos] = {.pos = pos,
                   .frame = frames_.data() + (pos % live * program_.frame_size),
                   .locals = locals_.data() + (pos % live * memory_.local_bytes())};
    units_[pos].frame[kTrueSlot] = 1;
  }
  if (checks) checker_ = std::make_unique<Checker>(program_, cube_, memory_, *checks, frames_, shared_);
}

void Executor::run(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
                   std::span<const BufferHistory> histories) {
  memory_.bind(arguments, shared_.data());
  if (std::ranges::find(cube_count, 0U) != cube_count.end()) return;
  cube_.count = cube_count;
  if (checker_) {
    checker_->watch(histories, [this] { run_cubes(); });
  } else {
    run_cubes();
  }
}

Work Executor::count(std::span<const std::uint64_t> arguments, std::array<std::uint32_t, 3> cube_count,
                     std::size_t own_resources, std::uint64_t steps) {
  constexpr std::uint64_t kMaxSampledCubes = 1 << 16;
  const std::uint64_t layer = std::uint64_t{cube_count[0]} * cube_count[1];
  const std::uint64_t cubes = layer * cube_count[2];
  if (cubes == 0) return {};
  memory_.bind(arguments, shared_.data());
  cube_.count = cube_count;
  counter_ = std::make_unique<Counter>(program_, memory_, own_resources, 10 * steps);
  const std::uint64_t stride = scattering_stride(cubes);
  std::uint64_t cube = 0;
  for (std::uint64_t left = std::min(cubes, kMaxSampledCubes); left > 0 && counter_->steps() <= steps; --left) {
    cube_.pos = {static_cast<std::uint32_t>(cube % cube_count[0]),
                 static_cast<std::uint32_t>(cube % layer / cube_count[0]), static_cast<std::uint32_t>(cube / layer)};
    run_cube();
    counter_->finish_cube();
    cube = (cube + stride) % cubes;
  }
  return std::exchange(counter_, nullptr)->estimate(static_cast<double>(cubes));
}

void Executor::run_cubes() {
  auto& [x, y, z] = cube_.pos;
  for (z = 0; z < cube_.count[2]; ++z) {
    for (y = 0; y < cube_.count[1]; ++y) {
      for (x = 0; x < cube_.count[0]; ++x) run_cube();
    }
  }
}

void Executor::run_cube() {
  std::ranges::fill(shared_, kJunk);
  if (checker_) checker_->start_cube();
  for (Unit& unit : units_) unit.next = program_.instructions.data();
  while (true) {
    for (std::span<Unit> rest = units_; !rest.empty();) {
      const std::span<Unit> plane = rest.first(std::min<std::size_t>(rest.size(), cube_.plane_dim));
      run_plane(plane);
      check_together(units_.front(), plane.front());
      rest = rest.subspan(plane.size());
    }
    if (units_.front().next->code == Code::finish) return;
    if (checker_) checker_->observe_together(units_);
    for (Unit& unit : units_) ++unit.next;
  }
}

void Executor::run_plane(std::span<Unit> plane) {
  while (true) {
    for (Unit& unit : plane) {
      counter_ ? advance(program_, cube_, memory_, *counter_, unit)
               : advance(program_, cube_, memory_, checker_.get(), unit);
      check_together(plane.front(), unit);
    }
    const Instruction& stop = *plane.front().next;
    if (stop.code == Code::finish || stop.op == Op::sync_cube) return;
    if (checker_) checker_->observe_together(plane);
    apply_to_plane(stop, plane);
    for (Unit& unit : plane) ++unit.next;
  }
}

void Executor::check_together(const Unit& first, const Unit& other) const {
  const bool first_finished = first.next->code == Code::finish;
  if (first.next == other.next || (first_finished && other.next->code == Code::finish)) return;

  const Unit& waiting = first_finished ? other : first;
  const Unit& absent = first_finished ? first : other;
  fail(program_.header, program_.location(*waiting.next),
       fmt::format("`{}` must be reached by the whole {}: {} waits here, but unit {} reached `{}` at {}",
                   info(waiting.next->op).name, waiting.next->op == Op::sync_cube ? "cube" : "plane",
                   describe(cube_, waiting), absent.pos, info(absent.next->op).name,
                   ir::describe(program_.header, program_.location(*absent.next))));
}

}  // namespace kiln::ir::interpreter
