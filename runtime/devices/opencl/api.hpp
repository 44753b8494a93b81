#pragma once

#include "support/os/shared_library.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS  // Later versions still have them.
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string_view>
#include <vector>

// Declares a member that is the loader's function of that name.
// NOLINTNEXTLINE(*-macro-parentheses)
#define KILN_OPENCL(function) decltype(&::function) function = library.find<decltype(::function)>(#function)

namespace kiln::runtime::opencl {

// A loader, with the devices that it found. It needs only the functions of OpenCL 1.2.
struct Api {
  support::SharedLibrary library;
  std::vector<cl_device_id> devices{};  // GPUs first.

  // NOLINTBEGIN(*-identifier-naming)
  KILN_OPENCL(clBuildProgram);
  KILN_OPENCL(clCreateBuffer);
  KILN_OPENCL(clCreateCommandQueue);
  KILN_OPENCL(clCreateContext);
  KILN_OPENCL(clCreateKernel);
  KILN_OPENCL(clCreateProgramWithBinary);
  KILN_OPENCL(clCreateProgramWithSource);
  KILN_OPENCL(clEnqueueCopyBuffer);
  KILN_OPENCL(clEnqueueFillBuffer);
  KILN_OPENCL(clEnqueueMarkerWithWaitList);
  KILN_OPENCL(clEnqueueNDRangeKernel);
  KILN_OPENCL(clEnqueueReadBuffer);
  KILN_OPENCL(clEnqueueWriteBuffer);
  KILN_OPENCL(clFinish);
  KILN_OPENCL(clFlush);
  KILN_OPENCL(clGetDeviceIDs);
  KILN_OPENCL(clGetDeviceInfo);
  KILN_OPENCL(clGetEventProfilingInfo);
  KILN_OPENCL(clGetKernelWorkGroupInfo);
  KILN_OPENCL(clGetPlatformIDs);
  KILN_OPENCL(clGetPlatformInfo);
  KILN_OPENCL(clGetProgramBuildInfo);
  KILN_OPENCL(clGetProgramInfo);
  KILN_OPENCL(clReleaseCommandQueue);
  KILN_OPENCL(clReleaseContext);
  KILN_OPENCL(clReleaseEvent);
  KILN_OPENCL(clReleaseKernel);
  KILN_OPENCL(clReleaseMemObject);
  KILN_OPENCL(clReleaseProgram);
  KILN_OPENCL(clSetKernelArg);
  KILN_OPENCL(clWaitForEvents);
  // NOLINTEND(*-identifier-naming)
};

// Throws an `Error` if there is no loader or no device.
const Api& cl();

// Throws a `DeviceError` that names the call and the status.
void check(cl_int status, std::string_view call);

template <auto kRelease>
struct Release {
  void operator()(auto* handle) const { (cl().*kRelease)(handle); }
};

template <class Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<kRelease>>;

// What one of the clGet…Info functions says: a number, a string or a vector. `query` takes their last three arguments.
template <class T, class Query>
T ask(std::string_view call, const Query& query) {
  T answer{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    check(query(sizeof answer, static_cast<void*>(&answer), nullptr), call);  // NOLINT(*-sizeof-expression)
  } else {
    std::size_t bytes = 0;
    check(query(0, nullptr, &bytes), call);
    answer.resize(bytes / sizeof answer[0]);
    if (bytes > 0) check(query(bytes, answer.data(), nullptr), call);
    if constexpr (std::is_same_v<T, std::string>) answer.resize(std::min(answer.find('\0'), answer.size()));
  }
  return answer;
}

template <class T>
T device_info(const Api& api, cl_device_id device, cl_device_info what) {
  return ask<T>("clGetDeviceInfo", [&](auto... rest) { return api.clGetDeviceInfo(device, what, rest...); });
}

}  // namespace kiln::runtime::opencl
