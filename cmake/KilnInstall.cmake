include(CMakePackageConfigHelpers)

install(TARGETS kiln_kiln EXPORT kiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
get_property(kiln_header_folders GLOBAL PROPERTY KILN_HEADER_FOLDERS)
install(DIRECTORY ${kiln_header_folders} TYPE INCLUDE)

set(kiln_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION ${kiln_package_dir})
configure_file(cmake/kilnConfig.cmake.in package/kilnConfig.cmake @ONLY)
write_basic_package_version_file(package/kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${kiln_package_dir})
install(FILES LICENSE TYPE DOC)

# `cpack` makes an archive, and `cpack -G DEB` a Debian package. Neither is stripped, since gdb learns of compiled
# kernels through two symbols that the library does not export.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "The kiln project")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
