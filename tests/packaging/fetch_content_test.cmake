# The tour builds with kiln fetched from a git URL.
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

find_program(git git)
if(NOT git)
  message(FATAL_ERROR "Skipped: git is not installed")
endif()

# A repository of the files as they are, committed or not. A git hook that runs the tests sets these to its own.
unset(ENV{GIT_DIR})
unset(ENV{GIT_INDEX_FILE})
run(${git} init --quiet --bare --initial-branch=main ${WORK}/kiln.git)
set(snapshot ${git} --git-dir=${WORK}/kiln.git --work-tree=${SOURCE_DIR} -C ${SOURCE_DIR})
cmake_path(IS_PREFIX SOURCE_DIR ${BINARY_DIR} builds_inside)
set(build_folder build)
if(builds_inside)
  cmake_path(RELATIVE_PATH BINARY_DIR BASE_DIRECTORY ${SOURCE_DIR} OUTPUT_VARIABLE build_folder)
endif()
file(WRITE ${WORK}/kiln.git/info/exclude "/${build_folder}/\n")
run(${snapshot} add --all)
run(${snapshot} -c user.name=kiln -c user.email=kiln@example.invalid -c commit.gpgSign=false commit --quiet -m Snapshot)

set(fetch -DREPOSITORY=file://${WORK}/kiln.git -DCMAKE_CXX_COMPILER=${CXX_COMPILER})
configure_consumer(${WORK}/plain ${fetch} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS=)
set(fetched ${WORK}/plain/_deps/kiln-src)
expect_only_the_product(${WORK}/plain ${fetched})
expect_optimised(${WORK}/plain)

# The fetched copy is built with this build's flags, from a folder that lies to it as this build's lies to its sources.
# ccache then sees the same commands, and the library is not compiled a second time.
string(REPLACE "=${SOURCE_DIR}" "=${fetched}" launcher "${CXX_COMPILER_LAUNCHER}")
string(TOUPPER "${BUILD_TYPE}" config)
configure_consumer(${fetched}/${build_folder} ${fetch} -DFETCHCONTENT_SOURCE_DIR_KILN=${fetched}
                   "-DCMAKE_CXX_COMPILER_LAUNCHER=${launcher}" -DCMAKE_BUILD_TYPE=${BUILD_TYPE}
                   -DCMAKE_CXX_FLAGS=${CXX_FLAGS} -DCMAKE_CXX_FLAGS_${config}=${CXX_CONFIG_FLAGS}
                   -DKILN_WARNINGS_AS_ERRORS=${WARNINGS_AS_ERRORS})
build_and_run_tour(${fetched}/${build_folder})
