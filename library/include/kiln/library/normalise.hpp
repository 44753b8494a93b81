#pragma once

#include <kiln/library/detail/row_kernels.hpp>

namespace kiln::library {

template <class T>
struct LayerNormOptions {
  std::optional<Buffer<T>> weight{};  // Each has one element for each along the axis.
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
  const RowPlan plan(Machine(client), space);
  const auto launch = [&](RowStage stage, const std::optional<Buffer<Wide<In>>>& summaries) {
    Kernel{name, normalise_rows<In, Out, Rule>, kUnchecked}.launch(
        client, plan.geometry.count, plan.geometry.dim, space.extents(), plan.is_shared, stage, plan.piece,
        space.stack(0, in), space.stack(1, out), summaries, rule);
  };
  if (plan.pieces == 1) return launch(RowStage::whole, std::nullopt);
  const Buffer<Wide<In>> summaries = client.empty<Wide<In>>(2 * plan.pieces * space.y().size * space.depth());
  launch(RowStage::summarise, summaries);
  launch(RowStage::finish, summaries);
}

}  // namespace detail

// exp(x) over the sum of them along an axis, without overflow. `out` may be `in`.
template <class In, class Out = In>
void softmax(const Client& client, const TensorHandle<In>& in, const TensorHandle<Out>& out, i64 axis = -1) {
  const detail::Call call("softmax", {detail::operand("in", in, out)}, detail::operand("out", out));
  detail::launch_on_rows<detail::Softmax<detail::Wide<In>>>(client, "softmax", call, call.checked_axis(axis), in.buffer,
                                                            out.buffer, {});
}

// (x - mean) / sqrt(variance + epsilon) * weight + bias along an axis. `out` may be `in`.
template <class In, class Out = In, class Weight = In>
void layer_norm(const Client& client, const TensorHandle<In>& in, const TensorHandle<Out>& out,
                const LayerNormOptions<Weight>& options = {}) {
  std::vector inputs{detail::operand("in", in, out)};
  if (options.weight) inputs.push_back(detail::operand("weight", detail::as_tensor(*options.weight), out));
  if (options.bias) inputs.push_back(detail::operand("bias", detail::as_tensor(*options.bias), out));
  const detail::Call call("layer_norm", inputs, detail::operand("out", out));
  const u32 axis = call.checked_axis(options.axis);
  for (const detail::Operand& vector : std::span(inputs).subspan(1)) {
    if (vector.shape[0] != in.shape[axis]) call.refuse(vector.name + " needs one element for each along the axis");
    call.check_apart(vector);
  }
  if (!(options.epsilon >= 0)) call.refuse("epsilon must be 0 or more");
  detail::launch_on_rows<detail::LayerNorm<detail::Wide<In>, Weight>>(
      client, "layer_norm", call, axis, in.buffer, out.buffer, {options.weight, options.bias, options.epsilon});
}

}  // namespace kiln::library
