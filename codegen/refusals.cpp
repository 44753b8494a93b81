#include "codegen/refusals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/back_end.hpp"
#include "ir/analysis/locals.hpp"
#include "ir/analysis/shared_layout.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

// The name of a feature that values of this type need and the target lacks. Empty if there is none.
std::string_view lacking_type(ir::Type type, const Target& target) {
  const FeatureNames& names = target.back_end->feature_names;
  if (type.scalar == ir::Scalar::f64) return target.features.float64 ? "" : names.float64;
  return type.width() == 64 && !target.features.int64 ? names.int64 : "";
}

// The same for a node.
std::string_view lacking_feature(const ir::Function& function, const ir::Node& node, const Target& target) {
  const Features& has = target.features;
  const FeatureNames& names = target.back_end->feature_names;
  if (node.op == Op::fence_cube && !has.cube_fences) return "fences";
  if (node.op == Op::fence_device && !has.device_fences) return names.device_fences;
  if (is_atomic(node.op) && node.type.width() == 64) {
    // A float's atomic needs those on integers only if it becomes a loop around a compare-and-swap.
    const bool is_shared = function[node.resource()].space == ir::Space::shared;
    const bool is_native_float = node.type.is_float() && target.supports({node.op, node.type, {}, is_shared});
    if (!is_native_float && !(is_shared ? has.shared_atomics64 : has.buffer_atomics64))
      return is_shared ? names.shared_atomics64 : names.buffer_atomics64;
  }
  if ((info(node.op).effect == ir::Effect::plane || node.op == Op::sync_plane) && !has.subgroups)
    return names.subgroups;
  if (node.op == Op::sync_plane && has.plane_barrier == Features::PlaneBarrier::absent)
    return "a barrier for one plane (only some of the cube's planes reach this `sync_plane`)";
  // The line that uses a constant or a parameter says more than the line that made it.
  if (node.op == Op::constant || node.op == Op::read) return {};
  for (const ir::Id operand : node.operands) {
    if (const std::string_view name = lacking_type(function[operand].type, target); !name.empty()) return name;
  }
  return lacking_type(node.type, target);
}

}  // namespace

void check_cube_limits(const ir::Function& function, const Target& target) {
  const CubeDim cube = function.cube_dim;
  if (cube.units() > target.limits.cube_units) {
    fail(function, {},
         fmt::format("a cube of ({}, {}, {}) exceeds the limit of {} units on {}", cube.x, cube.y, cube.z,
                     target.limits.cube_units, target.name));
  }
  check_shared_limit(function, target.limits.shared_bytes, target.name);
}

std::uint64_t check_separate_shared_limit(const ir::Function& function, const Target& target, std::uint32_t granule) {
  const std::uint64_t bytes = separate_shared_bytes(function, granule);
  if (bytes <= target.limits.shared_bytes) return bytes;
  fail(function, {},
       fmt::format("{} bytes of shared memory exceed the limit of {} bytes in a cube on {}, where arrays cannot share "
                   "storage",
                   bytes, target.limits.shared_bytes, target.name));
}

void check_local_limits(const ir::Function& function, const Target& target) {
  const auto [bytes, largest] = ir::measure_locals(function);
  if (bytes > target.limits.unit_local_bytes) {
    fail(function, largest->location,
         fmt::format("{} bytes of local arrays in each unit exceed the limit of {} on {}. Keep them in a buffer", bytes,
                     target.limits.unit_local_bytes, target.name));
  }
  if (const std::uint64_t in_cube = bytes * function.cube_dim.units(); in_cube > target.limits.cube_local_bytes) {
    fail(function, {},
         fmt::format("{} bytes of local arrays in a cube exceed the limit of {} bytes on {}; use a smaller cube",
                     in_cube, target.limits.cube_local_bytes, target.name));
  }
}

void check_argument_limit(const ir::Function& function, const Target& target, std::uint32_t bytes) {
  if (bytes <= target.limits.argument_bytes) return;
  fail(function, {},
       fmt::format("{} bytes of arguments exceed the limit of {} on {}", bytes, target.limits.argument_bytes,
                   target.name));
}

void check_features(const ir::Function& function, const Target& target) {
  const Features& has = target.features;
  if (has.float64 && has.int64 && has.buffer_atomics64 && has.shared_atomics64 && has.cube_fences &&
      has.device_fences && has.subgroups && has.plane_barrier != Features::PlaneBarrier::absent)
    return;
  // This blames the first such node, but prefers one whose line is known.
  const ir::Node* first = nullptr;
  walk(function, [&](ir::Id, const ir::Node& node) {
    const bool is_better = first == nullptr || (first->location.line == 0 && node.location.line != 0);
    if (is_better && !lacking_feature(function, node, target).empty()) first = &node;
  });
  if (first != nullptr) refuse_feature(function, first->location, lacking_feature(function, *first, target), target);
}

void check_parameter_types(const ir::Function& function, const Target& target) {
  for (const ir::Resource& resource : function.resources) {
    if (!target.features.float64 && resource.is_parameter() && resource.type.scalar == ir::Scalar::f64)
      refuse_feature(function, resource.location, target.back_end->feature_names.float64, target);
  }
}

void refuse_feature(const ir::Function& function, ir::Location where, std::string_view feature, const Target& target) {
  fail(function, where, fmt::format("this needs {}, which {} lacks", feature, target.name));
}

}  // namespace kiln::codegen
