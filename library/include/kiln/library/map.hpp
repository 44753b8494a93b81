#pragma once

#include <kiln/library/detail/elementwise.hpp>

namespace kiln::library {
namespace detail {

template <class Out, class F, class Parameters>
struct MapKernel;

template <class Out, class F, class... Input>
struct MapKernel<Out, F, Inputs<Input...>> {
  static void body(Extents extents, Stack<Out> out, Function<F> function, Input... inputs) {
    const Val<u32> x = absolute_pos_x();
    const Val<u32> y = absolute_pos_y();
    const Val<u32> z = absolute_pos_z();
    if_((x < extents.width) & (y < extents.height) & (z < extents.depth), [&] {
      const Batch batch = extents.batch(z);
      out[batch](x, y) = cast<Out>(function(element_of(inputs, batch, x, y)...));
    });
  }
};

template <class F, class... X>
using MapInputs = InputsOf<F, 0, typename FirstElementOf<X...>::type, X...>;

// The output is the space's first operand.
template <class Out, class F, class... X>
void map_over(const Client& client, const Space& space, const Buffer<Out>& out, F function, const X&... inputs) {
  const Geometry geometry = space.cover(DeviceModel(client));
  const auto launch = [&](const auto&... arguments) {
    Kernel{"map", MapKernel<Out, F, MapInputs<F, X...>>::body, kUnchecked}.launch(
        client, geometry.count, geometry.dim, space.extents(), space.stack(0, out), function, arguments...);
  };
  with_input_arguments(space, 1, launch, inputs...);
}

}  // namespace detail

// Applies `function` element by element: `map(client, out, [](Val<f32> a, Val<f32> b) { return a + b; }, x, 1)`. Each
// input is a host number, or a buffer or a tensor that broadcasts to the shape of `out` as in NumPy. An input may be
// `out` itself. `function` takes a `Val` for each input and must not capture, and its result is cast to the type of
// `out`.
template <detail::BufferOrTensor Out, class F, class... X>
void map(const Client& client, const Out& out, F function, const X&... inputs) {
  detail::run_call([&] {
    const TensorHandle to = detail::as_tensor(out);
    std::vector<detail::Operand> operands;
    detail::describe_inputs(operands, to, inputs...);
    const detail::Call call("map", operands, detail::operand("out", to));
    for (const detail::Operand& input : operands) {
      call.check_broadcasts(input);
      call.check_apart_or_same(input);
    }
    detail::check_numbers(call, detail::MapInputs<F, X...>{}, inputs...);
    if (to.shape.elements() == 0) return;
    operands.insert(operands.begin(), call.output());
    detail::map_over(client, detail::Space::over(to.shape, operands), to.buffer, function, inputs...);
  });
}

}  // namespace kiln::library
