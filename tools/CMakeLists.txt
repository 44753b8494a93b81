find_package(CLI11 2.1 REQUIRED)

add_executable(kiln_command
  src/c_header.cpp
  src/cache.cpp
  src/compile.cpp
  src/devices.cpp
  src/main.cpp
  src/measure/baseline.cpp
  src/measure/bench.cpp
  src/measure/limits.cpp
  src/measure/roofline.cpp
  src/measure/run.cpp
  src/measure/table.cpp
  src/targets.cpp
)
kiln_configure_target(kiln_command)
target_include_directories(kiln_command PRIVATE src)
target_include_directories(kiln_command SYSTEM PRIVATE ${KILN_JSON_INCLUDE_DIR})
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_command PRIVATE kiln::runtime CLI11::CLI11 fmt::fmt)

if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
