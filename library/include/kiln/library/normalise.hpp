#pragma once

#include <kiln/library/cube.hpp>
#include <kiln/library/detail/space.hpp>

namespace kiln::library {

template <class T>
struct LayerNormOptions {
  std::optional<Buffer<T>> weight{};  // Each has one element for each along the axis.
  std::optional<Buffer<T>> bias{};
  f64 epsilon = 1e-5;
  i64 axis = -1;
};

namespace detail {

// One row of a sheet, which a cube shares or one unit has to itself.
class Row {
 public:
  Row(const Extents& extents, bool is_shared)
      : y(is_shared ? cube_pos_y() : absolute_pos_x()), length_(extents.width), is_shared_(is_shared) {
    if (!is_shared) return_if(y >= extents.height);
  }

  template <class Body>
  void for_each(const Body& body) const {
    for (const Val<u32> x : is_shared_ ? range(unit_pos(), length_, cube_dim()) : range(length_)) body(x);
  }

  // NaN is left out.
  template <class T, class Term>
  Val<T> greatest(const Term& term) const {
    const auto greater = [](Val<T> a, Val<T> b) { return select(b > a, b, a); };
    Var<T> own = std::numeric_limits<T>::lowest();
    for_each([&](Val<u32> x) { own = greater(own, term(x)); });
    return is_shared_ ? cube_reduce(own, greater) : Val<T>(own);
  }

  // Compensated as by Kahan, since a unit may have many terms.
  template <class T, class Term>
  Val<T> sum(const Term& term) const {
    Var<T> own = 0;
    Var<T> excess = 0;
    for_each([&](Val<u32> x) {
      const Val<T> wanted = term(x) - excess;
      const Val<T> next = own + wanted;
      excess = (next - own) - wanted;
      own = next;
    });
    return is_shared_ ? cube_reduce(own) : Val<T>(own);
  }

  Val<u32> y;

 private:
  Val<u32> length_;
  bool is_shared_;
};

template <class T>
void softmax_rows(Extents extents, Comptime<bool> is_shared, Stack<const T> in, Stack<T> out) {
  using W = Wide<T>;
  const Row row(extents, *is_shared);
  const Batch batch = extents.batch(cube_pos_z());
  const auto value = [&, from = in[batch]](Val<u32> x) { return cast<W>(from(x, row.y)); };
  const Val<W> greatest = row.greatest<W>(value);
  const auto weight = [&](Val<u32> x) { return exp(value(x) - greatest); };
  const Val<W> scale = 1 / row.sum<W>(weight);
  row.for_each([&, to = out[batch]](Val<u32> x) { to(x, row.y) = cast<T>(weight(x) * scale); });
}

// The variance is summed about the mean, in a pass of its own, so that a large mean does not swamp it.
template <class T>
void layer_norm_rows(Extents extents, Comptime<bool> is_shared, Stack<const T> in, Stack<T> out,
                     std::optional<Array<const T>> weight, std::optional<Array<const T>> bias, Val<Wide<T>> epsilon) {
  using W = Wide<T>;
  const Row row(extents, *is_shared);
  const Batch batch = extents.batch(cube_pos_z());
  const auto value = [&, from = in[batch]](Val<u32> x) { return cast<W>(from(x, row.y)); };
  const Val<W> count = cast<W>(extents.width);
  const Val<W> mean = row.sum<W>(value) / count;
  const Val<W> variance = row.sum<W>([&](Val<u32> x) { return (value(x) - mean) * (value(x) - mean); }) / count;
  const Val<W> scale = 1 / sqrt(variance + epsilon);
  row.for_each([&, to = out[batch]](Val<u32> x) {
    Var<W> result = (value(x) - mean) * scale;
    if (weight) result *= cast<W>((*weight)[x]);
    if (bias) result += cast<W>((*bias)[x]);
    to(x, row.y) = cast<T>(result);
  });
}

template <class T, class Signature, class... Extra>
void launch_on_rows(const Client& client, const Call& call, u32 axis, const Kernel<Signature>& kernel,
                    const Buffer<T>& in, const Buffer<T>& out, const Extra&... extra) {
  static_assert(kIsFloat<T>, "kiln: this function takes floats");
  const Operand& from = call.inputs()[0];
  call.check_output_shape(from.shape);
  call.check_apart_or_same(from);
  if (from.shape.elements() == 0) return;
  const Machine machine(client);
  const Space space = Space::along(axis, std::vector{from, call.output()});
  const bool is_shared = !space.favours_unit_per_row(machine);
  const bool is_long = space.x().size > 16 * u64{machine.plane};
  const u32 units = is_shared && !is_long ? machine.plane : machine.is_cpu ? 4 * machine.plane : machine.cube;
  const CubeCount count = is_shared ? CubeCount{1, space.y().size, space.depth()}
                                    : CubeCount{parts_in(space.y().size, units), 1, space.depth()};
  kernel.launch(client, count, CubeDim{units}, space.extents(), is_shared, space.stack(0, in), space.stack(1, out),
                extra...);
}

}  // namespace detail

// exp(x) over the sum of them along an axis, without overflow. `out` may be `in`.
template <class T>
void softmax(const Client& client, const TensorHandle<T>& in, const TensorHandle<T>& out, i64 axis = -1) {
  const detail::Call call("softmax", {detail::operand("in", in, out)}, detail::operand("out", out));
  detail::launch_on_rows(client, call, call.checked_axis(axis),
                         Kernel{"softmax", detail::softmax_rows<T>, detail::kUnchecked}, in.buffer, out.buffer);
}

// (x - mean) / sqrt(variance + epsilon) * weight + bias along an axis. `out` may be `in`.
template <class T>
void layer_norm(const Client& client, const TensorHandle<T>& in, const TensorHandle<T>& out,
                const LayerNormOptions<T>& options = {}) {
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
  detail::launch_on_rows(client, call, axis, Kernel{"layer_norm", detail::layer_norm_rows<T>, detail::kUnchecked},
                         in.buffer, out.buffer, options.weight, options.bias, options.epsilon);
}

}  // namespace kiln::library
