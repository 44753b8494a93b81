#include "runtime/devices/opencl/program.hpp"

#include <fmt/format.h>

namespace kiln::runtime::opencl {

Program::Program(const Builder& builder, Form form, std::string_view code, codegen::EntryPoint own_entry)
    : entry(std::move(own_entry)) {
  const Api& api = cl();
  const char* text = code.data();
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  const std::size_t size = code.size();
  cl_int status = CL_SUCCESS;
  program_.reset(form == Form::source ? api.clCreateProgramWithSource(builder.context, 1, &text, &size, &status)
                                      : api.clCreateProgramWithBinary(builder.context, 1, &builder.device, &size,
                                                                      &bytes, nullptr, &status));
  check(status, "clCreateProgram");

  status = api.clBuildProgram(program_.get(), 1, &builder.device, builder.options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE)
    throw Error(fmt::format("OpenCL cannot compile {}:\n{}", entry.symbol, log(builder.device)));
  check(status, "clBuildProgram");
  kernel_.reset(api.clCreateKernel(program_.get(), entry.symbol.c_str(), &status));
  check(status, "clCreateKernel");

  const auto most = ask<std::size_t>("clGetKernelWorkGroupInfo", [&](auto... rest) {
    return api.clGetKernelWorkGroupInfo(kernel(), builder.device, CL_KERNEL_WORK_GROUP_SIZE, rest...);
  });
  if (most < entry.block.units() && !builder.runs_any_cube)
    throw Error(fmt::format("the device has room for {} units of {} in a cube, not {}", most, entry.symbol,
                            entry.block.units()));
}

std::string Program::log(cl_device_id device) const {
  return ask<std::string>("clGetProgramBuildInfo", [&](auto... rest) {
    return cl().clGetProgramBuildInfo(program_.get(), device, CL_PROGRAM_BUILD_LOG, rest...);
  });
}

std::string Program::binary() const {
  std::string bytes(ask<std::size_t>("clGetProgramInfo",
                                     [&](auto... rest) {
                                       return cl().clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, rest...);
                                     }),
                    '\0');
  char* place = bytes.data();
  check(cl().clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place), nullptr),
        "clGetProgramInfo");
  return bytes;
}

}  // namespace kiln::runtime::opencl
