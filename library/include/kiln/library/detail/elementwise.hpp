#pragma once

#include <kiln/library/detail/space.hpp>
#include <kiln/library/operators.hpp>

#include <tuple>

// The inputs of an element-wise function: buffers, tensors and host numbers.
namespace kiln::library::detail {

// The element type of a buffer or a tensor, or void for a host number.
template <class X>
struct ElementOf : std::type_identity<void> {};
template <BufferOrTensor X>
struct ElementOf<X> {
  template <class T>
  static T of(const TensorHandle<T>& tensor);
  using type = decltype(of(as_tensor(std::declval<X>())));
};

template <class... X>
struct FirstElementOf : std::type_identity<void> {};
template <class X, class... Rest>
struct FirstElementOf<X, Rest...> : std::conditional_t<BufferOrTensor<X>, ElementOf<X>, FirstElementOf<Rest...>> {};

template <class Result, class... Parameter>
std::tuple<std::remove_cvref_t<Parameter>...>* parameters_of(const std::function<Result(Parameter...)>& function);

// Chooses the kernel's parameter type for an input of type X, which is operand `kIndex` of the user's function F. A
// host number gets the type that F declares for that operand. If F is generic, an `int`, or a `double` beside floats,
// gets the tensors' type `Data`, as a literal would in a kernel.
template <class F, std::size_t kIndex, class Data, class X>
auto input_parameter() {
  if constexpr (BufferOrTensor<X>) {
    return std::type_identity<Stack<const typename ElementOf<X>::type>>{};
  } else if constexpr (requires(F function) { std::function{function}; }) {
    return std::tuple_element<kIndex,
                              std::remove_pointer_t<decltype(parameters_of(std::function{std::declval<F>()}))>>{};
  } else if constexpr (std::is_void_v<Data> || std::is_same_v<Data, bool>) {
    return std::type_identity<Val<X>>{};
  } else {
    constexpr bool kIsLiteral = std::is_same_v<X, int> || (std::is_same_v<X, double> && kIsFloat<Data>);
    return std::type_identity<Val<std::conditional_t<kIsLiteral, Data, X>>>{};
  }
}

template <class... Parameter>
struct Inputs {};

// The inputs are the function's operands from `kFirst` on.
template <class F, std::size_t kFirst, class Data, class... X, std::size_t... kIndex>
Inputs<typename decltype(input_parameter<F, kFirst + kIndex, Data, X>())::type...> inputs_of(
    std::index_sequence<kIndex...> indices);

template <class F, std::size_t kFirst, class Data, class... X>
using InputsOf = decltype(inputs_of<F, kFirst, Data, X...>(std::index_sequence_for<X...>{}));

// Appends an `Operand` for each input. A host number is described as a tensor with no dimensions.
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

// Refuses a host number that would not keep its value in its parameter's type. `inputs` are the last inputs of `call`.
template <class... Parameter, class... X>
void check_numbers(const Call& call, Inputs<Parameter...> /*parameters*/, const X&... inputs) {
  [[maybe_unused]] std::size_t next = call.inputs().size() - sizeof...(X);
  [[maybe_unused]] const auto check = [&]<class P, class Input>(std::type_identity<P>, const Input& input) {
    [[maybe_unused]] const std::string& name = call.inputs()[next++].name;
    if constexpr (kiln::detail::HostNumber<Input> && kiln::detail::Traced<P>)
      checked_number<kiln::detail::TypeOf<P>>(call, name, input);
  };
  (check(std::type_identity<Parameter>{}, inputs), ...);
}

// Calls `launch` with a launch argument for each input. The inputs are the operands of `space` from index `first` on.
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

// The identity function.
struct Unchanged {
  template <class T>
  Val<T> operator()(const Val<T>& value) const {
    return value;
  }
};

}  // namespace kiln::library::detail
