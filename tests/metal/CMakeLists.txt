target_sources(test_client PRIVATE stand_in_device.cpp)
target_compile_definitions(test_client PRIVATE KILN_METAL_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/shim.hpp")
target_link_libraries(test_client PRIVATE host_kernels)
kiln_add_test_device(metal ENVIRONMENT KILN_DEVICE=metal SUITES conformance fuzz)

kiln_add_test(metal_test LINKS kiln::kiln SOURCES source_test.cpp)

add_test(NAME metal_address_spaces COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/address_spaces.sh ${KILN_CLANG} ${KILN_METAL_KERNELS})
set_tests_properties(metal_address_spaces PROPERTIES FIXTURES_REQUIRED metal_kernels)
