# What several folders need. A target or a device finds anything else in its own folder.

find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
# xxHash and nlohmann/json are used as headers, so a consumer needs nothing of them.
find_path(KILN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_link_libraries(kiln_internal INTERFACE fmt::fmt)
target_include_directories(kiln_internal SYSTEM INTERFACE ${KILN_JSON_INCLUDE_DIR} ${KILN_XXHASH_INCLUDE_DIR})

include(KilnLlvm)

find_package(SPIRV-Tools CONFIG QUIET)
find_path(KILN_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
# Debian 12's headers do, but for cooperative matrices.
find_path(KILN_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ${KILN_DEV_CACHE}/libvulkan-headers/include)
set(kiln_vulkan_found OFF)
if(SPIRV-Tools_FOUND AND KILN_SPIRV_INCLUDE_DIR AND KILN_VULKAN_INCLUDE_DIR)
  set(kiln_vulkan_found ON)
endif()
kiln_add_option(vulkan FOUND kiln_vulkan_found NEEDS "Debian's spirv-tools, spirv-headers and libvulkan-dev")

# Only the headers: the libraries are opened at run time.
find_path(KILN_CUDA_ROOT include/nvJitLink.h HINTS ENV CUDA_HOME ENV CUDA_PATH
          PATHS /usr/local/cuda ${KILN_DEV_CACHE}/cuda/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
set(KILN_CUDA_INCLUDE_DIR ${KILN_CUDA_ROOT}/include)
kiln_add_option(cuda FOUND KILN_CUDA_ROOT NEEDS "the headers of the CUDA toolkit, 12.4 or later")

find_path(KILN_HIP_INCLUDE_DIR hip/hiprtc.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
kiln_add_option(hip FOUND KILN_HIP_INCLUDE_DIR NEEDS "Debian's libamdhip64-dev, or ROCm")

function(kiln_has_recent_dlpack result folder)
  file(STRINGS ${folder}/dlpack/dlpack.h fp8 REGEX kDLFloat8_e5m2)
  if(NOT fp8)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(KILN_DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${KILN_DEV_CACHE}/dlpack/include VALIDATOR kiln_has_recent_dlpack)
kiln_add_option(dlpack FOUND KILN_DLPACK_INCLUDE_DIR NEEDS "the header of DLPack 1.1 or later")

# Only its headers, so that a program needs no library of it.
find_path(KILN_TOML_INCLUDE_DIR toml++/toml.h)
kiln_add_option(package FOUND KILN_TOML_INCLUDE_DIR NEEDS "toml++ (Debian's libtomlplusplus-dev)")
