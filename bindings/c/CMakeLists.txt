add_library(kiln_c SHARED buffers.cpp clients.cpp kernels.cpp status.cpp)
add_library(kiln::c ALIAS kiln_c)
kiln_configure_target(kiln_c)
kiln_hide_build_paths(kiln_c)
set_target_properties(kiln_c PROPERTIES OUTPUT_NAME kiln EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN
                                        INTERFACE_COMPILE_FEATURES "" LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(kiln_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(kiln_c PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_c PRIVATE kiln::kiln kiln_internal)
# It is never unloaded, since its threads and handlers may outlast its users.
target_link_options(kiln_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete
                                   LINKER:--gc-sections)

if(KILN_INSTALL)
  install(TARGETS kiln_c EXPORT kiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/kiln.h TYPE INCLUDE)
  # Relative paths let the installation be moved.
  file(RELATIVE_PATH includes_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(kiln.pc.in kiln.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
