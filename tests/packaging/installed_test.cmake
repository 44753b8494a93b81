# The tour builds with COMPILER against an installed package, which has been moved since it was installed.
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

find_program(compiler_path ${COMPILER})
if(NOT compiler_path)
  message(FATAL_ERROR "Skipped: ${COMPILER} is not installed")
endif()

run(${CMAKE_COMMAND} --install ${BINARY_DIR} --prefix ${WORK}/installed)
set(prefix "${WORK}/moved here")
file(RENAME ${WORK}/installed ${prefix})
if(HAS_COMMAND)
  run(${prefix}/bin/kiln devices)
endif()

configure_consumer(${WORK}/build -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${compiler_path}
                   "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror" -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON)
build_and_run_tour(${WORK}/build)
