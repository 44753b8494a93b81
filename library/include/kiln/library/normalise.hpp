#pragma once

#include <kiln/library/detail/layer_norm_rule.hpp>
#include <kiln/library/detail/softmax_rule.hpp>

#include <cmath>

namespace kiln::library {

// The optional arguments of `layer_norm`. A negative axis counts from the end.
template <class T>
struct LayerNormOptions {
  std::optional<Buffer<T>> weight{};  // `weight` and `bias` are each as long as the axis.
  std::optional<Buffer<T>> bias{};
  f64 epsilon = 1e-5;
  i64 axis = -1;
};

namespace detail {

template <class Rule, class In, class Out>
void launch_on_rows(const Client& client, std::string_view name, const Call& call, u32 axis, const Buffer<In>& in,
                    const Buffer<Out>& out, const ArgumentFor<Rule>& rule) {
  static_assert(kIsFloat<In>, "kiln: this function takes floats");
  const Operand& from = call.inputs()[0];
  call.check_output_shape(from.shape);
  call.check_apart_or_same(from);
  if (from.shape.elements() == 0) return;
  const Space space = Space::along(axis, std::vector{from, call.output()});
  const RowPlan plan(DeviceModel(client), space);
  using W = typename Rule::Number;
  const auto launch = [&](RowStage stage, const std::optional<Buffer<W>>& summaries) {
    Kernel{name, normalise_rows<In, Out, Rule>, kUnchecked}.launch(
        client, plan.geometry.count, plan.geometry.dim, space.extents(), plan.is_shared, stage, plan.piece,
        space.stack(0, in), space.stack(1, out), summaries, rule);
  };
  if (plan.pieces == 1) return launch(RowStage::whole, std::nullopt);
  const Buffer<W> summaries = client.empty<W>(Rule::kSummaryMembers * plan.pieces * space.y().size * space.depth());
  launch(RowStage::summarise, summaries);
  launch(RowStage::finish, summaries);
}

template <class W>
ArgumentFor<Epsilon<W>> epsilon_argument(const Call& call, f64 epsilon) {
  if (!(epsilon >= 0) || std::isinf(epsilon)) call.refuse("epsilon must be finite, and 0 or more");
  int exponent = 0;
  const f64 fraction = std::frexp(epsilon, &exponent);
  constexpr int kBelowAnySquare = -4096;
  return {checked_number<W>(call, "epsilon", epsilon), fraction, epsilon == 0 ? kBelowAnySquare : exponent};
}

}  // namespace detail

// Computes exp(x) / sum(exp(x)) along an axis, by default the last. It subtracts the row's maximum first, so no finite
// input overflows. `out` may be `in`.
template <class In, class Out = In>
void softmax(const Client& client, const TensorHandle<In>& in, const TensorHandle<Out>& out, i64 axis = -1) {
  detail::run_call([&] {
    const detail::Call call("softmax", {detail::operand("in", in, out)}, detail::operand("out", out));
    detail::launch_on_rows<detail::Softmax<detail::WidestFloat<In, Out>>>(
        client, "softmax", call, call.checked_axis(axis), in.buffer, out.buffer, {});
  });
}

// Computes (x - mean) / sqrt(variance + epsilon) * weight + bias along an axis, by default the last. It handles any
// finite row, however large or small its elements are. `out` may be `in`.
template <class In, class Out = In, class Weight = In>
void layer_norm(const Client& client, const TensorHandle<In>& in, const TensorHandle<Out>& out,
                const LayerNormOptions<Weight>& options = {}) {
  detail::run_call([&] {
    std::vector inputs{detail::operand("in", in, out)};
    if (options.weight) inputs.push_back(detail::operand("weight", detail::as_tensor(*options.weight), out));
    if (options.bias) inputs.push_back(detail::operand("bias", detail::as_tensor(*options.bias), out));
    const detail::Call call("layer_norm", inputs, detail::operand("out", out));
    const u32 axis = call.checked_axis(options.axis);
    for (const detail::Operand& vector : std::span(inputs).subspan(1)) {
      if (vector.shape[0] != in.shape[axis]) call.refuse(vector.name + " needs one element for each along the axis");
      call.check_apart(vector);
    }
    using W = detail::WidestFloat<In, Out, Weight>;
    detail::launch_on_rows<detail::LayerNorm<W, Weight>>(
        client, "layer_norm", call, axis, in.buffer, out.buffer,
        {options.weight, options.bias, detail::epsilon_argument<W>(call, options.epsilon),
         client.properties().flushes_subnormals});
  });
}

}  // namespace kiln::library
