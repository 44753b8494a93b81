find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_path(KILN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)

find_package(LLVM 22.1 CONFIG QUIET)
kiln_add_back_end(cpu FOUND LLVM_FOUND NEEDS "LLVM 22 (Debian's llvm-22-dev)")

find_package(SPIRV-Tools CONFIG QUIET)
find_path(KILN_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
# Debian 12's headers do, but for cooperative matrices.
find_path(KILN_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ${KILN_DEV_CACHE}/libvulkan-headers/include)
set(kiln_vulkan_found OFF)
if(SPIRV-Tools_FOUND AND KILN_SPIRV_INCLUDE_DIR AND KILN_VULKAN_INCLUDE_DIR)
  set(kiln_vulkan_found ON)
endif()
kiln_add_back_end(vulkan FOUND kiln_vulkan_found NEEDS "Debian's spirv-tools, spirv-headers and libvulkan-dev")

find_path(KILN_WEBGPU_INCLUDE_DIR wgpu.h HINTS ${KILN_DEV_CACHE}/webgpu/include PATH_SUFFIXES webgpu)
kiln_add_back_end(webgpu FOUND KILN_WEBGPU_INCLUDE_DIR NEEDS "webgpu.h and wgpu.h of wgpu-native 27")

# Only the headers: the libraries are opened at run time.
find_path(KILN_CUDA_ROOT include/nvJitLink.h HINTS ENV CUDA_HOME ENV CUDA_PATH
          PATHS /usr/local/cuda ${KILN_DEV_CACHE}/cuda/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
set(KILN_CUDA_INCLUDE_DIR ${KILN_CUDA_ROOT}/include)
kiln_add_back_end(cuda FOUND KILN_CUDA_ROOT NEEDS "the headers of the CUDA toolkit, 12.4 or later")
kiln_add_back_end(nvptx FOUND LLVM_FOUND NEEDS "LLVM 22 (Debian's llvm-22-dev)")

find_path(KILN_HIP_INCLUDE_DIR hip/hiprtc.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
kiln_add_back_end(hip FOUND KILN_HIP_INCLUDE_DIR NEEDS "Debian's libamdhip64-dev, or ROCm")

find_path(KILN_OPENCL_INCLUDE_DIR CL/cl_ext.h)
kiln_add_back_end(opencl FOUND KILN_OPENCL_INCLUDE_DIR NEEDS "OpenCL's headers (Debian's opencl-c-headers)")

if(LLVM_FOUND)
  find_path(KILN_LLD_INCLUDE_DIR lld/Common/Driver.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
  find_library(KILN_LLD_ELF lldELF PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
  find_library(KILN_LLD_COMMON lldCommon PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
endif()
set(kiln_lld_found OFF)
if(LLVM_FOUND AND KILN_LLD_ELF)
  set(kiln_lld_found ON)
endif()
kiln_add_back_end(amdgpu FOUND kiln_lld_found NEEDS "LLVM 22 with LLD's libraries (Debian's liblld-22-dev)")

function(kiln_has_recent_dlpack result folder)
  file(STRINGS ${folder}/dlpack/dlpack.h fp8 REGEX kDLFloat8_e5m2)
  if(NOT fp8)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(KILN_DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${KILN_DEV_CACHE}/dlpack/include VALIDATOR kiln_has_recent_dlpack)
kiln_add_back_end(dlpack FOUND KILN_DLPACK_INCLUDE_DIR NEEDS "the header of DLPack 1.1 or later")

# Only its headers, so that a program needs no library of it.
find_path(KILN_TOML_INCLUDE_DIR toml++/toml.h)
kiln_add_back_end(package FOUND KILN_TOML_INCLUDE_DIR NEEDS "toml++ (Debian's libtomlplusplus-dev)")

set(KILN_LLVM OFF)
if(KILN_CPU OR KILN_NVPTX OR KILN_AMDGPU)
  set(KILN_LLVM ON)
endif()
