find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp explain/*.cpp measure/*.cpp)
add_executable(kiln_command ${sources})
kiln_configure_target(kiln_command)
kiln_hide_build_paths(kiln_command)
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln INSTALL_RPATH $ORIGIN/${libraries_from_programs})
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_command PRIVATE kiln::kiln kiln_internal CLI11::CLI11)
# The library does all the heavy work, and the command's own templates are slow to optimise.
target_compile_options(kiln_command PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

# The page of `kiln explain`, as one string.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/explain/page)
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
  file(GLOB sources CONFIGURE_DEPENDS package/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
  target_sources(kiln_command PRIVATE ${sources})

  # The files that packages are given as they are.
  set(templates Arguments arguments.py ByName by_name.py CpuLaunch cpu_launch.h.in EmbedMetallib embed_metallib.py
                GpuLaunch gpu_launch.h.in Launch launch.h.in Registration registration.h.in)
  while(templates)
    list(POP_FRONT templates name file)
    file(READ package/templates/${file} text)
    string(APPEND constants "inline constexpr const char* k${name} = R\"template(${text})template\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package/templates/${file})
  endwhile()
  file(CONFIGURE OUTPUT generated/package_templates.hpp @ONLY
       CONTENT "#pragma once\nnamespace kiln::tools::templates {\n@constants@}\n")
else()
  target_sources(kiln_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/package/absent.cpp)
endif()

kiln_group_by_folder(kiln_command)

if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
