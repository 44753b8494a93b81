cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 DESCRIPTION "A JIT compiler for GPU-style kernels written in C++" LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(KilnOptions)
include(KilnTargets)
include(KilnDependencies)

add_subdirectory(ir)
add_subdirectory(codegen)

if(KILN_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

if(KILN_INSTALL)
  include(KilnInstall)
endif()
kiln_print_summary()
