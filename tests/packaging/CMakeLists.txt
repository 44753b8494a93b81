string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
set(config_flags ${CMAKE_CXX_FLAGS_${config}})

file(CONFIGURE OUTPUT settings.cmake @ONLY CONTENT [=[
set(SOURCE_DIR [[@PROJECT_SOURCE_DIR@]])
set(BINARY_DIR [[@PROJECT_BINARY_DIR@]])
set(GENERATOR [[@CMAKE_GENERATOR@]])
set(BUILD_TYPE [[@CMAKE_BUILD_TYPE@]])
set(CXX_COMPILER [[@CMAKE_CXX_COMPILER@]])
set(CXX_COMPILER_LAUNCHER [[@CMAKE_CXX_COMPILER_LAUNCHER@]])
set(CXX_FLAGS [[@CMAKE_CXX_FLAGS@]])
set(CXX_CONFIG_FLAGS [[@config_flags@]])
set(WARNINGS_AS_ERRORS @KILN_WARNINGS_AS_ERRORS@)
set(HAS_COMMAND @KILN_COMMAND@)
set(HAS_CPU @KILN_CPU@)
]=])

function(add_packaging_test name script)
  add_test(NAME packaging_${name}
           COMMAND ${CMAKE_COMMAND} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
                   -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  kiln_skip_test_on(packaging_${name} "Skipped: ")
endfunction()

if(KILN_INSTALL)
  add_packaging_test(installed_gcc installed_test.cmake -DCOMPILER=g++)
  add_packaging_test(installed_clang installed_test.cmake -DCOMPILER=clang++-22)
endif()
add_packaging_test(fetch_content fetch_content_test.cmake)
add_packaging_test(product_only product_only_test.cmake)
