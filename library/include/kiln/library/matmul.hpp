#pragma once

#include <kiln/library/detail/matmul_kernels.hpp>

namespace kiln::library {
namespace detail {

template <class T>
BufferLines<T> in_lines(const Buffer<T>& buffer, u32 width) {
  return lines(buffer.slice(0, buffer.size() / width * width), width);
}

// Splits the inner dimension into as many launches as it needs, and calls `launch` with the `Terms` of each. `units` is
// the number of units that share one sum.
template <class W, class Launch>
void for_each_run_of_terms(const Client& client, const MatmulPlan& plan, u32 units, const Launch& launch) {
  const u64 most = plan.terms_per_launch(units);
  if (plan.inner <= most) return launch(ArgumentFor<Terms<W>>{plan.inner, std::nullopt});
  const Buffer<W> sums = client.zeros<W>(plan.out.x().size * plan.out.y().size * plan.out.depth());
  for (u64 begin = 0; begin < plan.inner; begin += most) {
    const u64 end = std::min(begin + most, plan.inner);
    const bool is_last = end == plan.inner;
    launch(ArgumentFor<Terms<W>>{end, ArgumentFor<SplitSum<W>>{begin, is_last, sums}});
  }
}

// Checks the arguments and computes the product. A small product is launched directly. Otherwise this calls
// `choose(plan, launch)`, which must pick a tile and call `launch(client, tile)`.
template <class Choose, class T, class Out, class F, class... X>
void with_product(const Client& client, std::string_view name, const Choose& choose, const TensorHandle<T>& a,
                  const TensorHandle<T>& b, const TensorHandle<Out>& out, F epilogue, const X&... inputs) {
  static_assert(kIsFloat<T>, "kiln: matmul takes floats");
  run_call([&] {
    std::vector operands{operand("a", a, out), operand("b", b, out)};
    describe_inputs(operands, out, inputs...);
    const Call call(name, std::move(operands), operand("out", out));
    const MatmulPlan plan(client, call, kiln::detail::kScalarOf<T>, sizeof(Wide<T>));
    using Parameters = InputsOf<F, 1, Wide<T>, X...>;
    check_numbers(call, Parameters{}, inputs...);
    if (out.shape.elements() == 0) return;
    using Kernels = MatmulKernel<T, Out, F, Parameters>;
    if (const auto small = plan.by_elements()) {
      const auto launch = [&](const auto&... arguments) {
        const u32 units = small->is_shared ? small->geometry.dim.x : 1;
        for_each_run_of_terms<Wide<T>>(client, plan, units, [&](const auto& terms) {
          Kernel{"small_matmul", Kernels::by_elements, kUnchecked}.launch(
              client, small->geometry.count, small->geometry.dim, small->is_shared, plan.out.extents(),
              plan.out.x().size, plan.out.y().size, terms, plan.a.stack(1, a.buffer), plan.b.stack(2, b.buffer),
              plan.out.stack(0, out.buffer), epilogue, arguments...);
        });
      };
      return with_input_arguments(plan.out, 3, launch, inputs...);
    }
    choose(plan, [&](const Client& on, const MatmulTile& tile) {
      const MatmulPlan::Launch work = plan.launch(tile);
      const auto launch = [&](const auto&... arguments) {
        for_each_run_of_terms<Wide<T>>(on, plan, 1, [&](const auto& terms) {
          Kernel{"matmul", Kernels::by_tiles, kUnchecked}.launch(
              on, work.count, CubeDim{work.shape.units}, work.shape, plan.out.extents(),
              {work.cube_rows, work.cube_columns}, terms, plan.a.stack(1, in_lines(a.buffer, plan.line_size(0))),
              plan.b.stack(2, in_lines(b.buffer, plan.line_size(1))), plan.out.stack(0, out.buffer), epilogue,
              arguments...);
        });
      };
      with_input_arguments(plan.out, 3, launch, inputs...);
    });
  });
}

}  // namespace detail

// Computes the matrix product out = a × b over the last two dimensions. Any other dimensions are batches, which
// broadcast. Sums are accumulated in f32, or in f64 for f64 inputs. Each element is stored as
// `epilogue(sum, inputs...)`, which fuses a bias or an activation into the kernel. `epilogue` and `inputs` follow the
// rules of `map`.
template <class T, class Out, class F = detail::Unchanged, class... X>
void matmul(const Client& client, const TensorHandle<T>& a, const TensorHandle<T>& b, const TensorHandle<Out>& out,
            F epilogue = {}, const X&... inputs) {
  const auto guess = [&](const detail::MatmulPlan& plan, const auto& launch) { launch(client, plan.tiles().front()); };
  detail::with_product(client, "matmul", guess, a, b, out, epilogue, inputs...);
}

// Like `matmul`, but uses the tile that `autotune` measures as fastest for products of about this size.
template <class T, class Out, class F = detail::Unchanged, class... X>
void tuned_matmul(const Client& client, const TensorHandle<T>& a, const TensorHandle<T>& b,
                  const TensorHandle<Out>& out, F epilogue = {}, const X&... inputs) {
  const auto tune = [&](const detail::MatmulPlan& plan, const auto& launch) {
    std::vector<TuneCandidate> candidates;
    for (const detail::MatmulTile& tile : plan.tiles()) {
      candidates.push_back({tile.name(), [&launch, tile](const Client& on) { launch(on, tile); }});
    }
    std::ranges::sort(candidates, {}, &TuneCandidate::name);  // The order is part of the tuning key.
    autotune(client, plan.tuning_key(), candidates);
  };
  detail::with_product(client, "tuned_matmul", tune, a, b, out, epilogue, inputs...);
}

}  // namespace kiln::library
