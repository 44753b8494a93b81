#include <fmt/format.h>

#include <algorithm>

#include "bindings/c/handles.hpp"

namespace kiln::c {
namespace {

DynamicArgument convert(const kiln_argument& argument, std::size_t number) try {
  switch (argument.kind) {
    case KILN_ARGUMENT_ARRAY: return dense(*required(argument.as.buffer, "buffer"));
    case KILN_ARGUMENT_TENSOR: return required(argument.as.buffer, "buffer")->tensor;
    case KILN_ARGUMENT_INT: return argument.as.i;
    case KILN_ARGUMENT_UINT: return argument.as.u;
    case KILN_ARGUMENT_FLOAT: return argument.as.f;
    default: throw BadArgument(fmt::format("{} is not a kind of argument", argument.kind));
  }
} catch (const BadArgument& error) {
  throw BadArgument(fmt::format("argument {}: {}", number, error.what()));
}

}  // namespace
}  // namespace kiln::c

using namespace kiln::c;  // NOLINT(*-using-namespace)

kiln_status kiln_kernel_load(const char* path, kiln_kernel** kernel) {
  return attempt(KILN_ERROR_LOAD, [&] {
    required(kernel, "kernel");
    *kernel = new kiln_kernel{kiln::DynamicKernel::load(required(path, "path"))};
  });
}

kiln_status kiln_kernel_parse(const char* text, size_t bytes, kiln_kernel** kernel) {
  return attempt(KILN_ERROR_LOAD, [&] {
    required(kernel, "kernel");
    *kernel = new kiln_kernel{kiln::DynamicKernel::parse({required(text, "text"), bytes})};
  });
}

kiln_status kiln_kernel_cube_dim(const kiln_kernel* kernel, uint32_t xyz[3]) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const kiln::CubeDim cube = required(kernel, "kernel")->kernel.cube_dim();
    std::ranges::copy(std::array{cube.x, cube.y, cube.z}, required(xyz, "xyz"));
  });
}

void kiln_kernel_release(kiln_kernel* kernel) { delete kernel; }

kiln_status kiln_launch(kiln_client* client, const kiln_kernel* kernel, uint32_t cubes_x, uint32_t cubes_y,
                        uint32_t cubes_z, const kiln_argument* arguments, size_t count) {
  return attempt(KILN_ERROR_LAUNCH, [&] {
    kiln::detail::InlineVector<kiln::DynamicArgument, 32> all;
    for (size_t index = 0; index < count; ++index)
      all.push_back(convert(required(arguments, "arguments")[index], index + 1));
    required(kernel, "kernel")
        ->kernel.launch(required(client, "client")->client, {cubes_x, cubes_y, cubes_z}, all.span(), {"", 0});
  });
}
