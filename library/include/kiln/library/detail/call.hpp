#pragma once

#include <kiln/runtime/tensor_handle.hpp>
#include <kiln/support/error_boundary.hpp>
#include <kiln/support/float_mode.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::library::detail {

// The largest tensor that the library accepts. The limit leaves a u32 index room to run a tile past the end.
inline constexpr u64 kMaxElements = u64{1} << 31;

// Describes a tensor argument without its element type, so that checks and plans need not be templates.
struct Operand {
  std::string name{};
  TensorDims shape{};
  TensorDims strides{};
  u64 buffer_size = 0;
  u64 element_bytes = 0;
  std::optional<i64> bytes_after_output{};  // The offset from the output's buffer, if the two overlap.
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

// Validates the arguments of one call to the library. Each `Error` names the function and shows every tensor's shape.
class Call {
 public:
  // Checks that each tensor fits its buffer and `kMaxElements`, and that no two elements of the output share an
  // address.
  Call(std::string_view function, std::vector<Operand> inputs, std::optional<Operand> output);

  [[nodiscard]] const std::vector<Operand>& inputs() const { return inputs_; }
  [[nodiscard]] const Operand& output() const { return *output_; }

  [[noreturn]] void refuse(std::string_view why) const;

  // Checks an axis of the first input, and returns it counted from the front. A negative axis counts from the end.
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

// Runs the body of a public function. It sets the default floating-point mode, because checks and plans compute with
// floats, and it turns exceptions such as a failed allocation into `Error`.
template <class Body>
auto run_call(const Body& body) {
  const support::DefaultFloatMode mode;
  return support::translating_errors(body);
}

}  // namespace kiln::library::detail
