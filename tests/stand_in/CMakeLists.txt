# Stands in for the vendors' drivers and compilers, so that generated source and the runtimes run on the host.
add_library(stand_in SHARED compilers.cpp cuda.cpp gpu.cpp grid.cpp hip.cpp image.cpp program.cpp)
kiln_configure_target(stand_in)
target_include_directories(stand_in SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR} ${KILN_HIP_INCLUDE_DIR} ${KILN_JSON_INCLUDE_DIR})
target_compile_definitions(stand_in PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__
                           STAND_IN_CLANG="${KILN_CLANG}" STAND_IN_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/shim.hpp")
target_link_libraries(stand_in PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# A sanitizer cannot follow its fibres.
target_compile_options(stand_in PRIVATE -fno-sanitize=all)
