#pragma once

#include <kiln/library/detail/space.hpp>
#include <kiln/library/operators.hpp>

#include <tuple>

// The inputs of an element-wise function: buffers, tensors and host numbers.
namespace kiln::library::detail {

template <class X>
struct InputTraits {
  using Parameter = Val<X>;
};
template <class T>
struct InputTraits<Buffer<T>> {
  using Parameter = Stack<const T>;
};
template <class T>
struct InputTraits<TensorHandle<T>> {
  using Parameter = Stack<const T>;
};

template <class X>
using InputParameter = typename InputTraits<X>::Parameter;

// Appends an operand for each input. A number's has no dimensions.
template <class Out, class... X>
void describe_inputs(std::vector<Operand>& operands, const TensorHandle<Out>& out, const X&... inputs) {
  int number = 0;
  [[maybe_unused]] const auto describe = [&]<class Input>(const Input& input) -> Operand {
    std::string name = std::string("input ").append(std::to_string(++number));
    if constexpr (BufferOrTensor<Input>) {
      return operand(std::move(name), as_tensor(input), out);
    } else {
      return {.name = std::move(name), .buffer_size = 1};
    }
  };
  (operands.push_back(describe(inputs)), ...);
}

// Calls `launch` with the inputs' arguments. Their operands in `space` begin at `first`.
template <class Launch, class... X>
void with_input_arguments(const Space& space, std::size_t first, const Launch& launch, const X&... inputs) {
  [[maybe_unused]] const auto argument = [&]<class Input>(const Input& input) {
    [[maybe_unused]] const std::size_t index = first++;
    if constexpr (BufferOrTensor<Input>) {
      return space.stack(index, as_tensor(input).buffer);
    } else {
      return input;
    }
  };
  std::apply(launch, std::tuple<decltype(argument(inputs))...>{argument(inputs)...});
}

// Gives a function's one operand.
struct Unchanged {
  template <class T>
  Val<T> operator()(const Val<T>& value) const {
    return value;
  }
};

}  // namespace kiln::library::detail
