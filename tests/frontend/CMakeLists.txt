kiln_add_test(frontend_test LINKS kiln::kiln SOURCES keys_test.cpp trace_errors_test.cpp)

# Two versions of one plug-in.
foreach(version 1 2)
  add_library(plug_in_${version} MODULE plug_in.cpp)
  kiln_configure_target(plug_in_${version})
  target_link_libraries(plug_in_${version} PRIVATE kiln::kiln)
  target_compile_definitions(plug_in_${version} PRIVATE VERSION=${version})
  # A library that exports one of g++'s unique symbols is never unloaded.
  target_link_options(plug_in_${version} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plug_in.map)
  target_compile_definitions(frontend_test PRIVATE PLUG_IN_${version}="$<TARGET_FILE:plug_in_${version}>")
  add_dependencies(frontend_test plug_in_${version})
endforeach()

add_library(misuse OBJECT misuse.cpp)
kiln_configure_target(misuse)
target_link_libraries(misuse PRIVATE kiln::kiln)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp cases REGEX "^#ifdef ")
foreach(case IN LISTS cases)
  string(REGEX MATCH "^#ifdef ([A-Z0-9_]+) +// (.*)" case "${case}")
  string(TOLOWER misuse_${CMAKE_MATCH_1} name)
  add_test(NAME ${name} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${CMAKE_MATCH_1}
                   "-I$<JOIN:$<TARGET_PROPERTY:misuse,INCLUDE_DIRECTORIES>,;-I>" ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*kiln: [^\n]*${CMAKE_MATCH_2}")
  # clang gives up on a class whose assertion has failed, and then complains of each use.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "error: .*error: ")
  endif()
endforeach()
