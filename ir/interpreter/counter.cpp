#include "ir/interpreter/counter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <utility>

namespace kiln::ir::interpreter {
namespace {

std::uint32_t flops_of(const Instruction& instruction) {
  if (!instruction.type.is_float()) return 0;
  switch (instruction.op) {
    case Op::fma: return 2 * instruction.type.lanes;
    case Op::neg:
    case Op::abs:
    case Op::copysign:
    case Op::select:
    case Op::cast:
    case Op::bitcast: return 0;
    default: return instruction.function != nullptr ? instruction.type.lanes : 0;
  }
}

// The largest term of the continued fraction, which says how nearly a few steps come back to their start.
std::uint64_t unevenness(std::uint64_t count, std::uint64_t stride) {
  std::uint64_t largest = 0;
  for (; stride != 0; count = std::exchange(stride, count % stride)) largest = std::max(largest, count / stride);
  return count == 1 ? largest : UINT64_MAX;
}

}  // namespace

// The golden section is the most even, but the whole numbers nearest to it need not be.
std::uint64_t scattering_stride(std::uint64_t count) {
  const auto golden = static_cast<std::uint64_t>(static_cast<double>(count) / std::numbers::phi);
  std::uint64_t best = 1;
  for (std::uint64_t stride = golden; stride < std::min(golden + 256, count); ++stride) {
    if (unevenness(count, stride) < unevenness(count, best)) best = stride;
  }
  return best;
}

Counter::Counter(const Program& program, const Memory& memory, std::size_t own_resources, std::uint64_t max_cube_steps)
    : program_(&program),
      memory_(&memory),
      max_cube_steps_(max_cube_steps),
      cube_deadline_(max_cube_steps),
      runs_(program.instructions.size()),
      touched_(2 * program.header.resources.size()) {
  for (std::size_t index = 0; index < own_resources; ++index) {
    const auto id = static_cast<ResourceId>(index);
    if (program[id].space != Space::buffer) continue;
    touched_[2 * index] = touched_[(2 * index) + 1] = {std::vector<bool>(memory.length(id)), program[id].type.bytes()};
  }
}

void Counter::observe_access(const Instruction& access, const Unit& unit) {
  Touched& read = touched_[2 * access.immediate];
  Touched& written = touched_[(2 * access.immediate) + 1];
  const std::byte* address = read.elements.empty() ? nullptr : memory_->locate(access, unit);
  if (address == nullptr) return;
  const std::size_t element = static_cast<std::size_t>(address - memory_->data(access.resource())) / read.element_bytes;
  const auto touch = [&](Touched& touched) {
    if (!touched.elements[element]) ++touched.count;
    touched.elements[element] = true;
  };
  if (access.code != Code::store) touch(read);
  if (access.code != Code::load) touch(written);
}

void Counter::finish_cube() {
  ++cubes_;
  cube_deadline_ = steps_ + max_cube_steps_;
  for (Touched& touched : touched_) {
    if (!touched.elements.empty()) touched.count_after_cubes.push_back(touched.count);
  }
}

void Counter::give_up() const {
  fail(program_->header, {}, fmt::format("one cube takes more than {} of the interpreter's steps", max_cube_steps_));
}

Work Counter::estimate(double all_cubes) const {
  const auto sampled = static_cast<double>(cubes_);
  const double scale = all_cubes / sampled;
  Work work{.steps = static_cast<double>(steps_) * scale, .sampled_cubes = cubes_};
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    const Instruction& instruction = program_->instructions[index];
    const double flops = static_cast<double>(runs_[index] * flops_of(instruction)) * scale;
    work.flops += flops;
    if (instruction.type.scalar == Scalar::f64) work.f64_flops += flops;
  }
  // The cubes that did not run find new elements as fast as the later half of those that did, which is not at all for a
  // table that every cube reads.
  const std::uint64_t half = cubes_ / 2;
  for (const Touched& touched : touched_) {
    if (touched.elements.empty()) continue;
    const double rate =
        static_cast<double>(touched.count - touched.count_after_cubes[half]) / static_cast<double>(cubes_ - half);
    const double elements = static_cast<double>(touched.count) + (rate * (all_cubes - sampled));
    work.bytes += std::min(elements, static_cast<double>(touched.elements.size())) * touched.element_bytes;
  }
  return work;
}

}  // namespace kiln::ir::interpreter
