#include "runtime/devices/opencl/api.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "support/environment.hpp"

namespace kiln::runtime::opencl {
namespace {

void find_devices(Api& api) {
  cl_uint count = 0;
  if (api.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_platform_id> platforms(count);
  api.clGetPlatformIDs(count, platforms.data(), nullptr);
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform : platforms) {
      if (api.clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS) continue;
      std::vector<cl_device_id> found(count);
      api.clGetDeviceIDs(platform, type, count, found.data(), nullptr);
      for (cl_device_id device : found) {
        const bool compiles = device_info<cl_bool>(api, device, CL_DEVICE_COMPILER_AVAILABLE) != 0;
        if (compiles && std::ranges::count(api.devices, device) == 0) api.devices.push_back(device);
      }
    }
  }
}

// A loader in the user's tools folder knows the runtime that was installed beside it.
Api open() {
  std::string problem;
  for (const std::string& name : support::library_paths({"libOpenCL.so.1"}, support::search_paths({}, "lib"))) {
    try {
      Api api{support::SharedLibrary("KILN_OPENCL_LIBRARY", {name})};
      find_devices(api);
      if (!api.devices.empty()) return api;
      problem =
          "OpenCL's loader finds no device. OCL_ICD_VENDORS can give the folder of a runtime's .icd file, and "
          "LD_LIBRARY_PATH that of a newer C++ library, if the runtime needs one";
    } catch (const Error& error) {
      if (problem.empty()) problem = error.what();
    }
  }
  throw Error(problem);
}

std::string_view name_of(cl_int status) {
#define KILN_STATUS(name) \
  case name: return #name
  switch (status) {
    KILN_STATUS(CL_DEVICE_NOT_AVAILABLE);
    KILN_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KILN_STATUS(CL_OUT_OF_RESOURCES);
    KILN_STATUS(CL_OUT_OF_HOST_MEMORY);
    KILN_STATUS(CL_BUILD_PROGRAM_FAILURE);
    KILN_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KILN_STATUS(CL_INVALID_VALUE);
    KILN_STATUS(CL_INVALID_COMMAND_QUEUE);
    KILN_STATUS(CL_INVALID_BINARY);
    KILN_STATUS(CL_INVALID_WORK_GROUP_SIZE);
    KILN_STATUS(CL_INVALID_GLOBAL_WORK_SIZE);
    default: return "an error";
  }
#undef KILN_STATUS
}

}  // namespace

const Api& cl() {
  static const Api* const api = new Api(open());  // Buffers may be released while the process ends.
  return *api;
}

void check(cl_int status, std::string_view call) {
  if (status != CL_SUCCESS)
    throw DeviceError(fmt::format("OpenCL's {} failed with {} ({})", call, name_of(status), status));
}

}  // namespace kiln::runtime::opencl
