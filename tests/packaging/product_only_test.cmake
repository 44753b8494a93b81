# With BUILD_TESTING off, plain cmake needs none of the tests' packages and sets up an optimised product alone.
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

unset(ENV{CMAKE_BUILD_TYPE})
set(configure ${CMAKE_COMMAND} -S ${SOURCE_DIR} -B ${WORK} -G ${GENERATOR} --no-warn-unused-cli -DBUILD_TESTING=OFF
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON -DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON)
run(${configure})
expect_only_the_product(${WORK} ${SOURCE_DIR})
expect_optimised(${WORK})

execute_process(COMMAND ${configure} -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON OUTPUT_VARIABLE summary ERROR_VARIABLE warnings
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT summary MATCHES "cpu: off: it needs LLVM 19 to 22" OR NOT warnings MATCHES "CMake Warning.*no usable LLVM")
  message(FATAL_ERROR "Without LLVM, configuring does not say so:\n${summary}${warnings}")
endif()
