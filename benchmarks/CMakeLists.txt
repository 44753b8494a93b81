find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)

add_library(kiln_workloads STATIC checks.cpp workloads.cpp)
kiln_configure_target(kiln_workloads)
target_include_directories(kiln_workloads PUBLIC .)
target_link_libraries(kiln_workloads PUBLIC fmt::fmt)

add_library(kiln_benchmark_driver STATIC driver.cpp)
kiln_configure_target(kiln_benchmark_driver)
target_link_libraries(kiln_benchmark_driver PUBLIC kiln_workloads PRIVATE benchmark::benchmark CLI11::CLI11)

# A benchmark program is the driver with one `open_runner`.
function(kiln_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  kiln_configure_target(${name})
  target_link_libraries(${name} PRIVATE kiln_benchmark_driver ${arg_LINKS})
endfunction()

kiln_add_benchmark(kiln_benchmarks SOURCES kernels.cpp kiln_runner.cpp LINKS kiln::kiln)

add_executable(kiln_accuracy accuracy.cpp)
kiln_configure_target(kiln_accuracy)
target_include_directories(kiln_accuracy PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kiln_accuracy PRIVATE kiln::kiln fmt::fmt)

find_package(OpenCL QUIET)
find_package(OpenCLHeaders CONFIG QUIET)
find_package(OpenCLHeadersCpp CONFIG QUIET)
if(OpenCL_FOUND AND OpenCLHeadersCpp_FOUND)
  kiln_add_benchmark(opencl_benchmarks SOURCES opencl_runner.cpp LINKS OpenCL::OpenCL OpenCL::HeadersCpp)
  target_compile_definitions(opencl_benchmarks PRIVATE
    CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
    KILN_OPENCL_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
else()
  message(STATUS "The OpenCL benchmarks are off: they need OpenCL's loader and headers (Debian's ocl-icd-opencl-dev)")
endif()
