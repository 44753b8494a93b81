#include "runtime/devices/opencl/api.hpp"

#include <kiln/runtime/errors.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "runtime/devices/opencl/own_clang.hpp"

namespace kiln::runtime::opencl {
namespace {

void find_devices(Api& api) {
  preload_runtimes_clang(reinterpret_cast<const void*>(api.clGetDeviceIDs));
  cl_uint count = 0;
  if (api.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_platform_id> platforms(count);
  api.clGetPlatformIDs(count, platforms.data(), nullptr);
  // A platform starts with the address of its runtime's table of functions.
  std::erase_if(platforms, [](cl_platform_id each) { return clashes_with_llvm(*reinterpret_cast<void**>(each)); });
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

// The last two loaders are those that `./dev setup` installs, each of which knows its own runtime.
Api open() {
  std::string problem;
  for (const char* name : {"libOpenCL.so.1", KILN_DEV_CACHE "/intel-opencl-rt/lib/libOpenCL.so.1",
                           KILN_DEV_CACHE "/pocl-cpu/lib/libOpenCL.so.1"}) {
    try {
      Api api{codegen::Library("KILN_OPENCL_LIBRARY", {name})};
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
