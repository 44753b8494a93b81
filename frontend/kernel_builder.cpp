#include <kiln/frontend/kernel_builder.hpp>
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include "frontend/trace/tracer.hpp"
#include "ir/pipeline.hpp"

namespace kiln {

using Kind = runtime::Slot::Kind;

DynamicKernel KernelBuilder::build(std::string_view name, CubeDim cube_dim,
                                   const std::function<void(KernelBuilder&)>& body, KernelOptions options,
                                   detail::SourceLine at) {
  const auto trace = [&](Bounds bounds, bool repeats_loops = false) {
    const ir::Header header{.name = std::string(name), .cube_dim = cube_dim, .math = options.math, .bounds = bounds};
    ir::Function function = detail::trace(header, {options.assertions, repeats_loops}, [&] {
      KernelBuilder builder(name, cube_dim, at);
      body(builder);
    });
    function.bounds = options.bounds;
    return function;
  };
  return support::isolated(0, [&]() -> DynamicKernel {
    // Only a checked trace records where its slices and views end.
    const ir::Function checked = trace(Bounds::checked);
    // The body is gone by the time that a launch names its device, so the loops are repeated now.
    if (runtime::is_checking())
      runtime::check_same_trace(ir::prepare_for_checking(checked),
                                ir::prepare_for_checking(trace(Bounds::checked, true)));
    return {options.bounds == Bounds::checked ? checked : trace(options.bounds), checked};
  });
}

void KernelBuilder::declare_buffer(ir::Scalar scalar, u32 line_size) {
  detail::check_line_size(KernelLauncher(request_, ++parameters_), line_size);
  request_.slots.push_back({Kind::buffer, {scalar, static_cast<u8>(line_size)}, parameters_, 0});
}

void KernelBuilder::declare_dims(u32 rank) {
  if (rank > TensorDims::kMaxRank)
    request_.refuse(parameters_, fmt::format("a tensor's rank is limited to {}", TensorDims::kMaxRank));
  for (u32 extent = 0; extent < 2 * rank; ++extent) request_.slots.push_back({Kind::extent, ir::kU64, parameters_, 0});
}

}  // namespace kiln
