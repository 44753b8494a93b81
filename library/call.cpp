#include <kiln/library/detail/call.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace kiln::library::detail {
namespace {

bool is_empty(const Operand& operand) { return std::ranges::count(operand.shape, 0) != 0; }

// One dimension of a tensor. The stride is in bytes, and the size in elements.
struct Step {
  u64 stride;
  u64 size;

  friend auto operator<=>(const Step&, const Step&) = default;
};

// The dimensions that have more than one element, by rising stride.
std::vector<Step> steps_of(const Operand& operand) {
  std::vector<Step> steps;
  for (std::size_t dim = 0; dim < operand.shape.size(); ++dim) {
    if (operand.shape[dim] > 1) steps.push_back({operand.strides[dim] * operand.element_bytes, operand.shape[dim]});
  }
  std::ranges::sort(steps);
  return steps;
}

// Returns the bytes from the tensor's first element to the end of its last. With a `period`, it ignores the dimensions
// whose stride is a multiple of that period.
u64 span_of(const Operand& operand, std::optional<u64> period = {}) {
  u64 span = operand.element_bytes;
  for (const Step& step : steps_of(operand)) {
    if (!period || step.stride % *period != 0) span += step.stride * (step.size - 1);
  }
  return span;
}

bool has_distinct_elements(const Operand& operand) {
  u64 span = operand.element_bytes;
  for (const Step& step : steps_of(operand)) {
    if (step.stride < span) return false;
    span += step.stride * (step.size - 1);
  }
  return true;
}

// Returns true if the two tensors provably share no bytes. That holds if their address ranges are disjoint. It also
// holds for tensors that interleave, such as two columns of one matrix, if they cover disjoint ranges of addresses
// modulo one of the output's strides.
bool are_apart(const Operand& input, const Operand& output) {
  if (!input.bytes_after_output || is_empty(input) || is_empty(output)) return true;
  const i64 offset = *input.bytes_after_output;
  if (offset >= static_cast<i64>(span_of(output)) || -offset >= static_cast<i64>(span_of(input))) return true;
  return std::ranges::any_of(steps_of(output), [&](const Step& step) {
    const auto period = static_cast<i64>(step.stride);
    const auto first = static_cast<u64>(((offset % period) + period) % period);
    return first >= span_of(output, step.stride) && first + span_of(input, step.stride) <= step.stride;
  });
}

bool are_same(const Operand& input, const Operand& output) {
  if (input.bytes_after_output != 0 || input.element_bytes != output.element_bytes) return false;
  for (std::size_t back = 1; back <= output.shape.size(); ++back) {
    const std::size_t dim = output.shape.size() - back;
    if (output.shape[dim] == 1) continue;
    if (back > input.shape.size()) return false;
    const std::size_t own = input.shape.size() - back;
    if (input.shape[own] != output.shape[dim] || input.strides[own] != output.strides[dim]) return false;
  }
  return true;
}

std::string text_of(const TensorDims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

}  // namespace

Call::Call(std::string_view function, std::vector<Operand> inputs, std::optional<Operand> output)
    : function_(function), inputs_(std::move(inputs)), output_(std::move(output)) {
  for (const Operand& input : inputs_) check_extent(input);
  if (!output_) return;
  check_extent(*output_);
  if (!is_empty(*output_) && !has_distinct_elements(*output_))
    refuse(fmt::format("the strides {} of {} may make its elements overlap: each must step over the smaller ones",
                       text_of(output_->strides), output_->name));
}

void Call::refuse(std::string_view why) const {
  std::vector<std::string> shapes;
  for (const Operand& input : inputs_) shapes.push_back(input.name + " " + text_of(input.shape));
  if (output_) shapes.push_back(output_->name + " " + text_of(output_->shape));
  throw Error(fmt::format("{}({}): {}", function_, fmt::join(shapes, ", "), why));
}

void Call::refuse_number(std::string_view name, kiln::detail::HostValue number, ir::Scalar type) const {
  refuse(fmt::format("{} is {}, which does not fit in {}", name, number.text(), to_string(ir::Type{type})));
}

void Call::check_extent(const Operand& operand) const {
  const auto refuse_strides = [&](std::string_view why) {
    refuse(fmt::format("{} has the strides {}, {}", operand.name, text_of(operand.strides), why));
  };
  if (operand.shape.size() != operand.strides.size()) refuse_strides("and needs one for each dimension");
  if (is_empty(operand)) return;
  // Doubles cannot overflow here, and are exact up to the limits.
  double elements = 1;
  double reach = 1;
  for (std::size_t dim = 0; dim < operand.shape.size(); ++dim) {
    elements *= static_cast<double>(operand.shape[dim]);
    reach += static_cast<double>(operand.shape[dim] - 1) * static_cast<double>(operand.strides[dim]);
  }
  if (reach > static_cast<double>(operand.buffer_size))
    refuse_strides(fmt::format("and reaches past the end of its buffer of {} elements", operand.buffer_size));
  if (std::max(elements, reach) > kMaxElements)
    refuse(fmt::format("{} exceeds the limit of {} elements", operand.name, kMaxElements));
}

u32 Call::checked_axis(i64 axis) const {
  const auto rank = static_cast<i64>(inputs_.front().shape.size());
  if (axis < -rank || axis >= rank) refuse(fmt::format("{} has no axis {}", inputs_.front().name, axis));
  return static_cast<u32>(axis < 0 ? axis + rank : axis);
}

void Call::check_output_shape(const TensorDims& expected) const {
  if (output_->shape != expected) refuse(fmt::format("{} must have the shape {}", output_->name, text_of(expected)));
}

void Call::check_broadcasts(const Operand& input) const {
  const TensorDims& to = output_->shape;
  const auto fits = [](u64 own, u64 wanted) { return own == wanted || own == 1; };
  if (input.shape.size() > to.size() ||
      !std::equal(input.shape.begin(), input.shape.end(), to.end() - input.shape.size(), fits))
    refuse(fmt::format("{} does not broadcast to the shape of {}", input.name, output_->name));
}

void Call::check_apart(const Operand& input) const {
  if (!are_apart(input, *output_)) refuse(fmt::format("{} overlaps {}", output_->name, input.name));
}

void Call::check_apart_or_same(const Operand& input) const {
  if (!are_apart(input, *output_) && !are_same(input, *output_))
    refuse(fmt::format("{} overlaps {}, but not element for element", output_->name, input.name));
}

}  // namespace kiln::library::detail
