file(CONFIGURE OUTPUT settings.cmake @ONLY CONTENT [=[
set(SOURCE_DIR [[@PROJECT_SOURCE_DIR@]])
set(BINARY_DIR [[@PROJECT_BINARY_DIR@]])
set(GENERATOR [[@CMAKE_GENERATOR@]])
set(CXX_COMPILER_LAUNCHER [[@CMAKE_CXX_COMPILER_LAUNCHER@]])
set(WARNINGS_AS_ERRORS @KILN_WARNINGS_AS_ERRORS@)
set(HAS_COMMAND @KILN_COMMAND@)
set(HAS_CPU @KILN_CPU@)
set(SHARED_LLVM @KILN_SHARED_LLVM@)
set(DEV_CACHE [[@KILN_DEV_CACHE@]])
set(LINKER_FLAGS [[@CMAKE_SHARED_LINKER_FLAGS@]])
]=])

function(add_packaging_test name script)
  add_test(NAME packaging_${name}
           COMMAND ${CMAKE_COMMAND} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
                   -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  kiln_skip_test_on(packaging_${name} "Skipped: ")
endfunction()

if(KILN_INSTALL)
  add_packaging_test(installed installed_test.cmake)
endif()
add_packaging_test(fetch_content fetch_content_test.cmake)
# It compiles all of kiln again, so it starts first. It claims only one processor, since configuring and linking use
# no more, and CTest would put it off until two are free together.
set_tests_properties(packaging_fetch_content PROPERTIES COST 300)
add_packaging_test(product_only product_only_test.cmake)
