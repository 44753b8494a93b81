kiln_add_test(frontend_test LINKS kiln::kiln SOURCES trace_errors_test.cpp)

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
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "kiln: [^\n]*${CMAKE_MATCH_2}")
endforeach()
