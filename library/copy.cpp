#include <kiln/library/copy.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

namespace kiln::library::detail {

std::optional<Space> transposing_space(std::span<const Operand> out_and_in) {
  Dims dims = merged(dims_of(out_and_in[0].shape, out_and_in));
  const auto fills = [](const Dim& dim) { return dim.size >= kTransposeTile / 2; };
  if (dims.empty() || !fills(dims[0]) || dims[0].strides[1] <= 1) return {};
  const auto along_input =
      std::ranges::find_if(dims, [&](const Dim& dim) { return dim.strides[1] == 1 && fills(dim); });
  if (along_input == dims.end()) return {};
  Dim y = take(dims, along_input - dims.begin(), out_and_in.size());
  Dim x = take(dims, 0, out_and_in.size());
  return Space(std::move(x), std::move(y), std::move(dims));
}

Operand permuted_input(const Call& call, const TensorDims& axes) {
  Operand input = call.inputs()[0];
  std::vector<u64> all(input.shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(axes, all))
    call.refuse(fmt::format("the axes [{}] must name each dimension of in once", fmt::join(axes, ", ")));
  std::vector<u64> shape;
  std::vector<u64> strides;
  for (const u64 axis : axes) {
    shape.push_back(input.shape[axis]);
    strides.push_back(input.strides[axis]);
  }
  input.shape = shape;
  input.strides = strides;
  return input;
}

}  // namespace kiln::library::detail
