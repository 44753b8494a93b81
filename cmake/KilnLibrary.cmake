# Links the parts into one shared library, which holds its own LLVM and exports only kiln's names.

kiln_link_llvm()

if(KILN_PACKAGE)
  kiln_add_headers(tools/package/model)
  kiln_add_part(package FOLDERS tools/package/model INCLUDES ${KILN_TOML_INCLUDE_DIR})
endif()
if(KILN_DLPACK)
  target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
endif()

# The disk cache must tell any two builds apart, not only two releases.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/support/* ${PROJECT_SOURCE_DIR}/ir/*
     ${PROJECT_SOURCE_DIR}/codegen/* ${PROJECT_SOURCE_DIR}/runtime/*)
add_custom_command(OUTPUT build_id.cpp
                   COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} "-DSOURCES=${compiler_sources}"
                           -P ${PROJECT_SOURCE_DIR}/cmake/KilnBuildId.cmake
                   DEPENDS ${compiler_sources} ${PROJECT_SOURCE_DIR}/cmake/KilnBuildId.cmake VERBATIM)
add_library(kiln_build_id OBJECT ${PROJECT_BINARY_DIR}/build_id.cpp)
set_target_properties(kiln_build_id PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_property(GLOBAL APPEND PROPERTY KILN_PARTS kiln_build_id)

get_property(KILN_PARTS GLOBAL PROPERTY KILN_PARTS)
target_link_libraries(kiln_kiln PRIVATE ${KILN_PARTS} INTERFACE Threads::Threads)
target_compile_features(kiln_kiln INTERFACE cxx_std_20)
# The C++ interface may change with each minor version.
set_target_properties(kiln_kiln PROPERTIES OUTPUT_NAME kiln_cxx EXPORT_NAME kiln VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                                           LINK_DEPENDS ${PROJECT_BINARY_DIR}/generated/exports.map)

# A shared LLVM must see kiln's `__cxa_atexit`; see support/os/lasting_statics.hpp.
set(kiln_more_exports "")
if(KILN_SHARED_LLVM)
  set(kiln_more_exports "__cxa_atexit;")
  target_link_options(kiln_kiln PRIVATE LINKER:--export-dynamic-symbol=__cxa_atexit)
endif()
configure_file(cmake/exports.map.in generated/exports.map @ONLY)
# It is never unloaded, since its threads and handlers may outlast its users. So it must bind to its own symbols: one
# that it took from a plug-in would keep that plug-in loaded too.
target_link_options(kiln_kiln PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/generated/exports.map
                                      LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:--gc-sections
                                      LINKER:--as-needed)
# A sanitizer's run-time library is linked only into programs.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(kiln_kiln PRIVATE LINKER:-z,defs)
endif()
