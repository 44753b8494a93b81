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
  src/measure/clients.cpp
  src/measure/limits.cpp
  src/measure/repeats.cpp
  src/measure/roofline.cpp
  src/measure/run.cpp
  src/measure/table.cpp
  src/outputs.cpp
  src/printable.cpp
  src/process.cpp
  src/targets.cpp
  src/written_files.cpp
)
kiln_configure_target(kiln_command)
target_include_directories(kiln_command PRIVATE src)
target_include_directories(kiln_command SYSTEM PRIVATE ${KILN_JSON_INCLUDE_DIR} ${KILN_XXHASH_INCLUDE_DIR})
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

if(KILN_PACKAGE)
  target_sources(kiln_command PRIVATE
    src/package/build.cpp
    src/package/environment.cpp
    src/package/export.cpp
    src/package/export_bindings.cpp
    src/package/export_kernels.cpp
    src/package/layout.cpp
    src/package/package.cpp
    src/package/plan.cpp
  )
  target_link_libraries(kiln_command PRIVATE kiln::package)

  # The files that packages are given as they are.
  set(templates Arguments arguments.py ByName by_name.py CpuLaunch cpu_launch.h.in EmbedMetallib embed_metallib.py
                GpuLaunch gpu_launch.h.in Launch launch.h.in Registration registration.h.in)
  while(templates)
    list(POP_FRONT templates name file)
    file(READ src/package/templates/${file} text)
    string(APPEND constants "inline constexpr const char* k${name} = R\"template(${text})template\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/package/templates/${file})
  endwhile()
  file(CONFIGURE OUTPUT generated/package_templates.hpp @ONLY
       CONTENT "#pragma once\nnamespace kiln::tools::templates {\n@constants@}\n")
else()
  target_sources(kiln_command PRIVATE src/package/absent.cpp)
endif()

if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
