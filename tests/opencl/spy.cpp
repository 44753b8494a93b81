// A loader in front of the real one. SPY_FAILS names a call that is to fail, and SPY_HIDES an extension.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

bool fails(std::string_view call) {
  const char* chosen = std::getenv("SPY_FAILS");
  return chosen != nullptr && call == chosen;
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(*-identifier-naming,*-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t room, void* answer, std::size_t* size) {
  const cl_int status = REAL(clGetDeviceInfo)(device, what, room, answer, size);
  const char* hidden = std::getenv("SPY_HIDES");
  if (what == CL_DEVICE_EXTENSIONS && answer != nullptr && hidden != nullptr) {
    if (char* found = std::strstr(static_cast<char*>(answer), hidden)) *found = 'x';
  }
  return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  return REAL(clBuildProgram)(program, count, devices,
                              fails("clBuildProgram") ? "-Dget_local_id=no_such_name" : options, notify, data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  return fails("clSetKernelArg") ? CL_OUT_OF_HOST_MEMORY : REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clFinish(cl_command_queue queue) { return fails("clFinish") ? CL_OUT_OF_RESOURCES : REAL(clFinish)(queue); }

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
  if (!fails("clCreateBuffer")) return REAL(clCreateBuffer)(context, flags, size, host, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}
// NOLINTEND(*-identifier-naming,*-inconsistent-declaration-parameter-name)
