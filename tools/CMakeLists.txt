find_package(CLI11 2.1 REQUIRED)

add_executable(kiln_command
  src/c_header.cpp
  src/cache.cpp
  src/compile.cpp
  src/devices.cpp
  src/explain/declarations.cpp
  src/explain/explain.cpp
  src/explain/page.cpp
  src/explain/sources.cpp
  src/explain/text.cpp
  src/main.cpp
  src/measure/baseline.cpp
  src/measure/bench.cpp
  src/measure/limits.cpp
  src/measure/roofline.cpp
  src/measure/run.cpp
  src/measure/table.cpp
  src/process.cpp
  src/targets.cpp
)
kiln_configure_target(kiln_command)
target_include_directories(kiln_command PRIVATE src)
target_include_directories(kiln_command SYSTEM PRIVATE ${KILN_JSON_INCLUDE_DIR})
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}" KILN_DEV_CACHE="${KILN_DEV_CACHE}")
target_link_libraries(kiln_command PRIVATE kiln::runtime CLI11::CLI11 fmt::fmt)

# The page of `kiln explain`, as one string.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/src/explain/page)
file(READ ${page}/page.css style)
foreach(script types highlight pane page)
  file(READ ${page}/${script}.js text)
  string(APPEND scripts "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page}/${script}.js)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page}/page.css ${page}/page.html)
file(READ ${page}/page.html html)
file(CONFIGURE OUTPUT generated/explain_page.inc @ONLY CONTENT "R\"page(${html})page\"")
target_include_directories(kiln_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
