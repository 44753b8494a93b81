# Settings for everything compiled here. None of them reaches a consumer.
function(kiln_configure_target target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
                                             COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS}
                                             UNITY_BUILD ${KILN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The evaluator and the tests' references must round after each operation.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers -ffp-contract=off)
  # libstdc++ 12 calls a function that it has itself deprecated, and Google Benchmark's macros use `__COUNTER__`.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations -Wno-unknown-warning-option -Wno-c2y-extensions)
  endif()
endfunction()

# Adds a target that only precompiles the HEADERS, for `kiln_use_precompiled`. Its users need the same options.
function(kiln_add_precompiled name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOR_PROGRAMS" "" "HEADERS;LINKS")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "" @ONLY)
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  kiln_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  if(arg_FOR_PROGRAMS)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIE})
  endif()
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
endfunction()

# Without KILN_UNITY, each file is compiled with nothing but what it includes itself.
function(kiln_use_precompiled target precompiled)
  if(KILN_UNITY)
    target_precompile_headers(${target} REUSE_FROM ${precompiled})
  endif()
endfunction()

# Compiles each folder of a target's sources as one file, where the whole target would be too much for one.
function(kiln_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# What a consumer links. KilnLibrary.cmake finishes it once all its parts are known.
add_library(kiln_kiln SHARED)
add_library(kiln::kiln ALIAS kiln_kiln)

# What kiln's own code compiles with. It includes a private header by its path from the project's root.
add_library(kiln_internal INTERFACE)
target_include_directories(kiln_internal INTERFACE ${PROJECT_SOURCE_DIR} $<TARGET_PROPERTY:kiln_kiln,INTERFACE_INCLUDE_DIRECTORIES>)

# Makes the `include` folder inside each of these public, and has it installed.
function(kiln_add_headers)
  foreach(folder IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    target_include_directories(kiln_kiln INTERFACE $<BUILD_INTERFACE:${folder}/include>)
    set_property(GLOBAL APPEND PROPERTY KILN_HEADER_FOLDERS ${folder}/include/)
  endforeach()
endfunction()

set(KILN_PART_OPTIONS -fno-semantic-interposition -fvisibility-inlines-hidden)

# Adds the .cpp files of the FOLDERS to the library, but for those that match the regular expression WITHOUT. INCLUDES
# are other projects' headers. The tests build a SANITIZED part again with each sanitizer.
function(kiln_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED" "WITHOUT" "FOLDERS;LINKS;INCLUDES;DEFINITIONS;OPTIONS")
  list(TRANSFORM arg_FOLDERS REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  if(arg_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/(${arg_WITHOUT})\\.cpp$")
  endif()
  set(part kiln_${name})
  add_library(${part} OBJECT ${sources})
  kiln_configure_target(${part})
  kiln_hide_build_paths(${part})
  target_link_libraries(${part} PRIVATE kiln_internal ${arg_LINKS})
  target_include_directories(${part} PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_include_directories(${part} SYSTEM PRIVATE ${arg_INCLUDES})
  target_compile_definitions(${part} PRIVATE ${arg_DEFINITIONS})
  target_compile_options(${part} PRIVATE ${KILN_PART_OPTIONS} ${arg_OPTIONS})
  if(NOT arg_OPTIONS)
    kiln_use_precompiled(${part} kiln_precompiled)
  endif()
  set_property(GLOBAL APPEND PROPERTY KILN_PARTS ${part})
  set_property(TARGET ${part} PROPERTY KILN_SANITIZED ${arg_SANITIZED})
endfunction()

# An error names a file of kiln's from the project's root, and not by where it was built.
function(kiln_hide_build_paths target)
  target_compile_options(${target} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endfunction()

# Includes each folder's file, and writes the list that the registry reads. The file adds its parts. It may set
# `registered_name` if that is not the folder's name, and sets `needs` if this build must leave the folder out.
macro(kiln_register_folders kind parent)
  set(kiln_rows "")
  foreach(folder IN ITEMS ${ARGN})
    set(registered_name ${folder})
    set(needs "")
    include(${parent}/${folder}/${kind}.cmake)
    if(needs)
      string(APPEND kiln_rows "KILN_ABSENT(\"${registered_name}\", \"${needs}\")\n")
    else()
      string(APPEND kiln_rows "KILN_BUILT(${folder}, \"${registered_name}\")\n")
      list(APPEND KILN_BUILT_FOLDERS ${PROJECT_SOURCE_DIR}/${parent}/${folder})
    endif()
    if(EXISTS ${PROJECT_SOURCE_DIR}/${parent}/${folder}/include)
      kiln_add_headers(${parent}/${folder})
      string(APPEND kiln_target_headers "#include <kiln/targets/${folder}.hpp>\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT generated/${kind}s.def CONTENT "@kiln_rows@" @ONLY)
endmacro()

macro(kiln_add_targets)
  set(kiln_target_headers "")
  kiln_register_folders(target codegen/targets ${ARGN})
  file(CONFIGURE OUTPUT generated/include/kiln/targets.hpp @ONLY
       CONTENT "#pragma once\n\n// The compiler of each target.\n@kiln_target_headers@")
  kiln_add_headers(${PROJECT_BINARY_DIR}/generated)
endmacro()

macro(kiln_add_devices)
  kiln_register_folders(device runtime/devices ${ARGN})
endmacro()

# A test that prints `regex` lacks a tool: it is skipped, or fails where KILN_ALLOW_SKIPS is off.
function(kiln_skip_test_on test regex)
  if(KILN_ALLOW_SKIPS)
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "${regex}")
  else()
    set_tests_properties(${test} PROPERTIES FAIL_REGULAR_EXPRESSION "${regex}")
  endif()
endfunction()

# A test that says what is missing. It is skipped, or fails where KILN_ALLOW_SKIPS is off.
function(kiln_add_skipped_test name needs)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: it needs ${needs}")
  kiln_skip_test_on(${name} "Skipped: ")
endfunction()
