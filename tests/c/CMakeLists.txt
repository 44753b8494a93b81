find_program(KILN_PKG_CONFIG pkg-config)
if(NOT (KILN_PKG_CONFIG AND KILN_DEV_PYTHON AND KILN_DLPACK AND KILN_CPU))
  kiln_add_skipped_test(c_library "pkg-config, NumPy, KILN_DLPACK and KILN_CPU")
  return()
endif()

add_test(NAME c_library COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR} ${KILN_DEV_PYTHON})

add_executable(c_errors_test errors_test.c)
kiln_configure_target(c_errors_test)
target_link_libraries(c_errors_test PRIVATE kiln::c)
add_test(NAME c_errors_test COMMAND c_errors_test ${PROJECT_SOURCE_DIR}/examples/c/saxpy.kir)
