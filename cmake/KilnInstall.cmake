include(CMakePackageConfigHelpers)

get_property(kiln_layers GLOBAL PROPERTY KILN_LAYERS)
foreach(layer IN LISTS kiln_layers)
  install(TARGETS kiln_${layer} EXPORT kiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${layer}/include/ TYPE INCLUDE)
endforeach()
install(TARGETS kiln_kiln EXPORT kiln)

if(KILN_LLVM)
  # LLVM's own package needs a C compiler and takes the global name LLVM, which the consumer may want for another
  # version. The installed package finds the one shared library instead.
  get_target_property(kiln_links kiln_codegen INTERFACE_LINK_LIBRARIES)
  string(REPLACE "$<LINK_ONLY:LLVM>" "$<LINK_ONLY:$<BUILD_INTERFACE:LLVM>$<INSTALL_INTERFACE:kiln::llvm>>"
                 kiln_links "${kiln_links}")
  set_target_properties(kiln_codegen PROPERTIES INTERFACE_LINK_LIBRARIES "${kiln_links}")
endif()

set(kiln_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION ${kiln_package_dir})
configure_file(cmake/kilnConfig.cmake.in package/kilnConfig.cmake @ONLY)
write_basic_package_version_file(package/kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${kiln_package_dir})
install(FILES LICENSE TYPE DOC)
