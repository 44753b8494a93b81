cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 DESCRIPTION "A JIT compiler for GPU-style kernels written in C++" LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(KilnOptions)
include(KilnParts)
include(KilnDependencies)

# The library. Each part is compiled as one file, so a part is a few thousand lines.
kiln_add_headers(support ir codegen runtime frontend library)
kiln_add_precompiled(kiln_precompiled LINKS kiln_internal HEADERS <algorithm> <chrono> <filesystem> <functional> <map> <memory>
                     <mutex> <ranges> <set> <thread> <unordered_map> <fmt/format.h> <fmt/ranges.h> <kiln/ir/function.hpp>)
kiln_hide_build_paths(kiln_precompiled)
target_compile_options(kiln_precompiled PRIVATE ${KILN_PART_OPTIONS})
kiln_add_part(support FOLDERS support support/os LINKS Threads::Threads ${CMAKE_DL_LIBS})
kiln_add_part(ir FOLDERS ir ir/text ir/verifier)
kiln_add_part(ir_analysis FOLDERS ir/analysis)
kiln_add_part(ir_passes FOLDERS ir/passes ir/passes/matrices)
kiln_add_part(ir_interpreter FOLDERS ir/interpreter ir/interpreter/check)
kiln_add_part(codegen FOLDERS codegen codegen/emit codegen/explain)
kiln_add_part(expansions FOLDERS codegen/expansions codegen/expansions/math)
kiln_add_part(workarounds FOLDERS codegen/workarounds)
kiln_add_part(c_family FOLDERS codegen/emit/c_family)
kiln_add_part(runtime SANITIZED FOLDERS runtime/client runtime/launch runtime/memory runtime/streams runtime/devices
              runtime/devices/common runtime/devices/common/driver)
kiln_add_part(runtime_services SANITIZED FOLDERS runtime/cache runtime/observe runtime/tuning)
kiln_add_part(frontend FOLDERS frontend frontend/trace frontend/layouts library)

# Each of these is a folder with a target.cmake or a device.cmake. The default device is the first that is fit.
kiln_add_targets(cpu cuda nvptx hip amdgpu spirv wgsl opencl metal)
kiln_add_devices(cuda hip vulkan cpu opencl interp webgpu)

include(KilnLibrary)
if(KILN_C_LIBRARY)
  add_subdirectory(bindings/c)
endif()
if(KILN_COMMAND)
  add_subdirectory(tools)
endif()

if(KILN_TESTING)
  enable_testing()
  # ctest reads this. No test may find or fill the user's disk cache.
  file(CONFIGURE OUTPUT test_environment.cmake @ONLY CONTENT [=[
set(ENV{KILN_CACHE} off)
set(ENV{KILN_TOOLS_DIR} [[@KILN_TOOLS_DIR@]])
set(ENV{TSAN_OPTIONS} [[suppressions='@PROJECT_SOURCE_DIR@/tests/support/tsan.supp']])
]=])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/test_environment.cmake)
  add_subdirectory(benchmarks)
  add_subdirectory(tests)
endif()
if(KILN_TESTING OR KILN_EXAMPLES)
  add_subdirectory(examples)
endif()

if(KILN_INSTALL)
  include(KilnInstall)
endif()
kiln_print_summary()
