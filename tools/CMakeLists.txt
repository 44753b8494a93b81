find_package(CLI11 2.1 REQUIRED)

add_executable(kiln_command
  src/c_header.cpp
  src/cache.cpp
  src/compile.cpp
  src/devices.cpp
  src/main.cpp
  src/targets.cpp
)
kiln_configure_target(kiln_command)
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_command PRIVATE kiln::runtime CLI11::CLI11 fmt::fmt)

if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
