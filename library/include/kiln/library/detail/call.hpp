#pragma once

#include <kiln/runtime/tensor_handle.hpp>
#include <kiln/support/error_boundary.hpp>
#include <kiln/support/float_mode.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::library::detail {

// So that a u32 index has room for a tile past the end.
inline constexpr u64 kMaxElements = u64{1} << 31;

// A tensor, apart from its type.
struct Operand {
  std::string name{};
  TensorDims shape{};
  TensorDims strides{};
  u64 buffer_size = 0;
  u64 element_bytes = 0;
  std::optional<i64> bytes_after_output{};  // If its buffer overlaps the output's.
};

template <class T>
TensorHandle<T> as_tensor(const Buffer<T>& buffer) {
  return {buffer, {buffer.size()}};
}

template <class T>
TensorHandle<T> as_tensor(const TensorHandle<T>& tensor) {
  return tensor;
}

template <class X>
concept BufferOrTensor = requires(const X& x) { as_tensor(x); };

template <class T>
Operand operand(std::string name, const TensorHandle<T>& tensor) {
  return {std::move(name), tensor.shape, tensor.strides, tensor.buffer.size(), sizeof(T)};
}

template <class T, class Out>
Operand operand(std::string name, const TensorHandle<T>& tensor, const TensorHandle<Out>& out) {
  Operand described = operand(std::move(name), tensor);
  described.bytes_after_output = tensor.buffer.overlap_offset(out.buffer);
  return described;
}

// The checks of one call. Each refusal names the function and shows every shape.
class Call {
 public:
  // Checks that each tensor is within its buffer and the limit, and that the output's elements are distinct.
  Call(std::string_view function, std::vector<Operand> inputs, std::optional<Operand> output);

  [[nodiscard]] const std::vector<Operand>& inputs() const { return inputs_; }
  [[nodiscard]] const Operand& output() const { return *output_; }

  [[noreturn]] void refuse(std::string_view why) const;

  // A dimension of the first input. A negative one counts from the end.
  [[nodiscard]] u32 checked_axis(i64 axis) const;

  [[noreturn]] void refuse_number(std::string_view name, kiln::detail::HostValue number, ir::Scalar type) const;

  void check_output_shape(const TensorDims& expected) const;
  void check_broadcasts(const Operand& input) const;
  void check_apart(const Operand& input) const;
  void check_apart_or_same(const Operand& input) const;

 private:
  void check_extent(const Operand& operand) const;

  std::string_view function_;
  std::vector<Operand> inputs_;
  std::optional<Operand> output_;
};

// Converts a host number to T, or refuses it. An integer type must hold it exactly. A float type may round it, but a
// finite number must stay finite.
template <class T, kiln::detail::HostNumber X>
T checked_number(const Call& call, std::string_view name, X number) {
  const std::optional<T> converted = kiln::detail::exactly<T>(number);
  if (!converted) call.refuse_number(name, number, kiln::detail::kScalarOf<T>);
  return *converted;
}

// Goes around the body of each public function. Its checks and plans compute with floats, which the host's
// floating-point mode must not affect, and they allocate.
template <class Body>
auto run_call(const Body& body) {
  const support::DefaultFloatMode mode;
  return support::translating_errors(body);
}

}  // namespace kiln::library::detail
