# Compiles generated source for the host, and runs its units as fibres.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
add_library(host_kernels STATIC grid.cpp program.cpp)
kiln_configure_target(host_kernels)
set_target_properties(host_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(host_kernels PRIVATE STAND_IN_CLANG="${KILN_CLANG}" STAND_IN_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/shim.hpp")
target_link_libraries(host_kernels PRIVATE Boost::context fmt::fmt ${CMAKE_DL_LIBS})
# A sanitizer cannot follow the fibres. This library switches between them millions of times, so unlike the rest of the
# tests it is optimised.
target_compile_options(host_kernels PRIVATE -fno-sanitize=all -O2)

if(NOT KILN_HAS_STAND_IN)
  return()
endif()

# Stands in for the vendors' drivers and compilers, so that generated source and the runtimes run on the host.
add_library(stand_in SHARED compilers.cpp cuda.cpp gpu.cpp hip.cpp image.cpp)
kiln_configure_target(stand_in)
target_include_directories(stand_in SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR} ${KILN_HIP_INCLUDE_DIR} ${KILN_JSON_INCLUDE_DIR})
target_compile_definitions(stand_in PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
target_link_libraries(stand_in PRIVATE host_kernels fmt::fmt)
target_compile_options(stand_in PRIVATE -fno-sanitize=all)
