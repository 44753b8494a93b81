# Settings for everything compiled here. None of them reaches a consumer.
function(kiln_configure_target target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
                                             COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The evaluator and the tests' references must round after each operation.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers -ffp-contract=off)
endfunction()

# A layer sees its own headers and those of the layer it names in NEEDS, so an upward include does not compile.
function(kiln_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS" "SOURCES")
  add_library(kiln_${name} STATIC ${arg_SOURCES})
  add_library(kiln::${name} ALIAS kiln_${name})
  kiln_configure_target(kiln_${name})
  set_target_properties(kiln_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(kiln_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  target_link_libraries(kiln_${name} PRIVATE fmt::fmt)
  if(arg_NEEDS)
    target_link_libraries(kiln_${name} PUBLIC kiln::${arg_NEEDS})
  endif()
  set_property(GLOBAL APPEND PROPERTY KILN_LAYERS ${name})
endfunction()

# A test that prints `regex` lacks a tool: it is skipped, or fails where KILN_ALLOW_SKIPS is off.
function(kiln_skip_test_on test regex)
  if(KILN_ALLOW_SKIPS)
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "${regex}")
  else()
    set_tests_properties(${test} PROPERTIES FAIL_REGULAR_EXPRESSION "${regex}")
  endif()
endfunction()
