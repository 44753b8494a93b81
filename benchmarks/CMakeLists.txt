find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
link_libraries(kiln_internal)

set(families rodinia parboil polybench hecbench llm database)
list(TRANSFORM families REPLACE .+ applications/\\0_loops.cpp OUTPUT_VARIABLE application_loops)
list(TRANSFORM families REPLACE .+ applications/\\0_kernels.cpp OUTPUT_VARIABLE application_kernels)

add_library(kiln_workloads STATIC checks.cpp further_checks.cpp workloads.cpp applications/problems.cpp
                                  applications/reference.cpp ${application_loops})
kiln_configure_target(kiln_workloads)
target_compile_definitions(kiln_workloads PRIVATE KILN_LOOPS=plain)
target_compile_options(kiln_workloads PRIVATE -Wno-unknown-pragmas)
target_link_libraries(kiln_workloads PUBLIC fmt::fmt)

add_library(kiln_benchmark_driver STATIC driver.cpp)
kiln_configure_target(kiln_benchmark_driver)
target_link_libraries(kiln_benchmark_driver PUBLIC kiln_workloads PRIVATE benchmark::benchmark CLI11::CLI11)

add_custom_target(all_benchmarks)

# A benchmark program is the driver with one `open_runner`.
function(kiln_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  kiln_configure_target(${name})
  target_link_libraries(${name} PRIVATE kiln_benchmark_driver ${arg_LINKS})
  add_dependencies(all_benchmarks ${name})
endfunction()

add_library(kiln_workload_kernels STATIC further_kernels.cpp kernels.cpp)
kiln_configure_target(kiln_workload_kernels)
target_link_libraries(kiln_workload_kernels PUBLIC kiln::kiln)

add_library(kiln_application_kernels STATIC ${application_kernels})
kiln_configure_target(kiln_application_kernels)
set_target_properties(kiln_application_kernels PROPERTIES UNITY_BUILD ${KILN_UNITY})
target_link_libraries(kiln_application_kernels PUBLIC kiln::kiln)

kiln_add_benchmark(kiln_benchmarks SOURCES kiln_runner.cpp LINKS kiln_workload_kernels kiln_application_kernels)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  kiln_add_benchmark(limit_benchmarks SOURCES limit_runner.cpp LINKS OpenMP::OpenMP_CXX)
  target_compile_options(limit_benchmarks PRIVATE -O3 -march=native -ffp-contract=fast)

  # This peer has all that a C++ programmer can turn on: reassociation, the widest vectors and a vector math library.
  kiln_add_benchmark(host_benchmarks SOURCES applications/host_runner.cpp ${application_loops} LINKS kiln::kiln OpenMP::OpenMP_CXX m)
  target_compile_definitions(host_benchmarks PRIVATE KILN_LOOPS=tuned
                             KILN_HOST_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  target_compile_options(host_benchmarks PRIVATE -O3 -march=native -ffast-math)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(host_benchmarks PRIVATE -mprefer-vector-width=512
                           $<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec -Wno-pass-failed>)
  endif()
  find_program(KILN_ISPC ispc PATHS ${KILN_DEV_CACHE}/ispc/bin)
  if(KILN_ISPC AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_custom_command(OUTPUT ispc.o ispc_avx2.o ispc_avx512skx.o DEPENDS applications/kernels.ispc
                       COMMAND ${KILN_ISPC} -O2 --pic --wno-perf --target=avx2-i32x16,avx512skx-i32x16 -o ispc.o
                               ${CMAKE_CURRENT_SOURCE_DIR}/applications/kernels.ispc)
    target_sources(host_benchmarks PRIVATE ispc.o ispc_avx2.o ispc_avx512skx.o)
    target_compile_definitions(host_benchmarks PRIVATE KILN_HAS_ISPC)
  endif()

  add_executable(library_benchmarks library.cpp library_cpu_peers.cpp)
  kiln_configure_target(library_benchmarks)
  set_source_files_properties(library_cpu_peers.cpp PROPERTIES COMPILE_OPTIONS -march=native)
  target_link_libraries(library_benchmarks PRIVATE kiln::kiln fmt::fmt CLI11::CLI11 OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  add_dependencies(all_benchmarks library_benchmarks)

  find_program(KILN_PEER_NVCC nvcc PATHS ${KILN_CUDA_ROOT}/bin NO_DEFAULT_PATH)
  find_library(KILN_PEER_CUDART cudart_static PATHS ${KILN_CUDA_ROOT}/lib64 NO_DEFAULT_PATH)
  if(KILN_CUDA AND KILN_PEER_NVCC AND KILN_PEER_CUDART AND EXISTS ${KILN_CUDA_INCLUDE_DIR}/cublas_v2.h)
    # CUB's tuning follows the architecture that it is compiled for.
    set(KILN_PEER_CUDA_ARCH sm_90 CACHE STRING "The GPU that CUB is compiled for, to benchmark the library beside it")
    add_custom_command(OUTPUT library_cuda_peers.o DEPENDS library_cuda_peers.cu library_peers.hpp
                       COMMAND ${KILN_PEER_NVCC} -std=c++17 -O2 -arch=${KILN_PEER_CUDA_ARCH} -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}
                               -c ${CMAKE_CURRENT_SOURCE_DIR}/library_cuda_peers.cu -o library_cuda_peers.o)
    target_sources(library_benchmarks PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/library_cuda_peers.o)
    target_compile_definitions(library_benchmarks PRIVATE KILN_HAS_CUDA_PEERS)
    target_link_libraries(library_benchmarks PRIVATE ${KILN_PEER_CUDART})
  endif()
endif()

foreach(name overheads scaling)
  add_executable(kiln_${name} ${name}.cpp)
  kiln_configure_target(kiln_${name})
  target_link_libraries(kiln_${name} PRIVATE kiln_workload_kernels benchmark::benchmark)
  add_dependencies(all_benchmarks kiln_${name})
endforeach()

add_executable(kiln_accuracy accuracy.cpp)
kiln_configure_target(kiln_accuracy)
target_link_libraries(kiln_accuracy PRIVATE kiln::kiln fmt::fmt)

find_package(OpenCL QUIET)
find_package(OpenCLHeaders CONFIG QUIET)
find_package(OpenCLHeadersCpp CONFIG QUIET)
if(OpenCL_FOUND AND OpenCLHeadersCpp_FOUND)
  kiln_add_benchmark(opencl_benchmarks SOURCES opencl_runner.cpp LINKS OpenCL::OpenCL OpenCL::HeadersCpp)
  target_compile_definitions(opencl_benchmarks PRIVATE
    CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
    KILN_OPENCL_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}")
else()
  message(STATUS "The OpenCL benchmarks are off: they need OpenCL's loader and headers (Debian's ocl-icd-opencl-dev)")
endif()

find_program(KILN_GLSLANG glslangValidator)
if(KILN_VULKAN AND KILN_GLSLANG)
  # Compiled while configuring, so that the linter finds the result with no build.
  set(shaders "")
  foreach(name saxpy reduce matmul_tiled)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/glsl/${name}.comp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    execute_process(COMMAND ${KILN_GLSLANG} --quiet --target-env vulkan1.2 -x -o ${name}.words ${source}
                    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
    file(READ ${CMAKE_CURRENT_BINARY_DIR}/${name}.words words)
    string(APPEND shaders "{\"${name}\", {\n${words}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT glsl_shaders.inc CONTENT "@shaders@" @ONLY)
  kiln_add_benchmark(glsl_benchmarks SOURCES glsl_runner.cpp LINKS kiln::kiln)
  target_include_directories(glsl_benchmarks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(KILN_CUDA)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cu)
  file(READ kernels.cu source)
  file(CONFIGURE OUTPUT cuda_kernels.inc CONTENT "R\"cuda(@source@)cuda\"\n" @ONLY)
  kiln_add_benchmark(cuda_benchmarks SOURCES cuda_runner.cpp LINKS kiln::kiln)
  target_include_directories(cuda_benchmarks SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${KILN_CUDA_INCLUDE_DIR})
endif()
