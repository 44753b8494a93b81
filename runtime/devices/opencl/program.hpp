#pragma once

#include <kiln/targets/opencl.hpp>

#include "runtime/devices/device.hpp"
#include "runtime/devices/opencl/api.hpp"

namespace kiln::runtime::opencl {

struct Builder {
  cl_context context;
  cl_device_id device;
  const std::string& options;
  bool runs_any_cube;
};

// A program with its one kernel. The runtime keeps both until the launches that are pending have run.
class Program final : public DeviceKernel {
 public:
  enum class Form : u8 { source, binary };

  // Throws an `Error` with the compiler's log.
  Program(const Builder& builder, Form form, std::string_view code, codegen::EntryPoint own_entry);

  [[nodiscard]] std::string log(cl_device_id device) const;
  [[nodiscard]] std::string binary() const;
  [[nodiscard]] cl_kernel kernel() const { return kernel_.get(); }

  codegen::EntryPoint entry;

 private:
  Owned<cl_program, &Api::clReleaseProgram> program_;
  Owned<cl_kernel, &Api::clReleaseKernel> kernel_;
};

}  // namespace kiln::runtime::opencl
