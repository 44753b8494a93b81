// A loader in front of the real one. SPY_FAILS names a call that is to fail, and SPY_HIDES an extension or
// `memory_scope_device`. SPY_VERSION is a release of OpenCL to claim, such as 1.2. SPY_IS_NVIDIA makes the device seem
// to be a GPU with 132 multiprocessors and 80 GiB.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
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
  if (answer == nullptr) return status;
  if (what == CL_DEVICE_ATOMIC_FENCE_CAPABILITIES && hidden != nullptr &&
      hidden == std::string_view("memory_scope_device"))
    *static_cast<cl_bitfield*>(answer) &=
        ~cl_bitfield{CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES};
  if (const char* version = std::getenv("SPY_VERSION")) {
    if (what == CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) return CL_INVALID_VALUE;
    if (what == CL_DEVICE_VERSION || what == CL_DEVICE_OPENCL_C_VERSION)
      std::copy_n(version, 3, std::strchr(static_cast<char*>(answer), '.') - 1);
  }
  if (std::getenv("SPY_IS_NVIDIA") != nullptr) {
    if (what == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(answer) = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_VENDOR_ID) *static_cast<cl_uint*>(answer) = 0x10de;
    if (what == CL_DEVICE_MAX_COMPUTE_UNITS) *static_cast<cl_uint*>(answer) = 132;
    if (what == CL_DEVICE_GLOBAL_MEM_SIZE) *static_cast<cl_ulong*>(answer) = cl_ulong{80} << 30;
  }
  return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  if (fails("clBuildProgram")) options = "-Dget_local_id=no_such_name";
  if (fails("hiding")) options = "-cl-std=CL3.0 -Dclz(x)=0";  // kiln's hidden zeros are then plain to see.
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, std::size_t, void*), void* data, cl_int* status) {
  if (!fails("clCreateContext")) return REAL(clCreateContext)(properties, count, devices, notify, data, status);
  *status = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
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
