# kiln is fetched from a git URL, and built with g++, the oldest LLVM and the newest fmt. It runs the tour and the demo.
include(${CMAKE_CURRENT_LIST_DIR}/consumer.cmake)

find_program(git git)
set(oldest_llvm /usr/lib/llvm-19/lib/cmake/llvm)
set(newest_fmt ${DEV_CACHE}/fmt/lib/cmake/fmt)
if(NOT git OR NOT EXISTS ${oldest_llvm} OR NOT EXISTS ${newest_fmt})
  message(FATAL_ERROR "Skipped: it needs git, llvm-19-dev and the fmt that ./dev setup installs")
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

set(fetch -DREPOSITORY=file://${WORK}/kiln.git -DCMAKE_CXX_COMPILER=g++)
configure_consumer(${WORK}/plain ${fetch} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS=)
set(fetched ${WORK}/plain/_deps/kiln-src)
expect_only_the_product(${WORK}/plain ${fetched})
expect_optimised(${WORK}/plain)

# Without optimisation it builds in half the time.
string(REPLACE "=${SOURCE_DIR}" "=${WORK}" launcher "${CXX_COMPILER_LAUNCHER}")
configure_consumer(${WORK}/build ${fetch} -DWITH_DEMO=ON -DLLVM_DIR=${oldest_llvm} -Dfmt_DIR=${newest_fmt}
                   -DKILN_CPU=ON -DKILN_NVPTX=ON -DKILN_AMDGPU=ON -DKILN_WARNINGS_AS_ERRORS=${WARNINGS_AS_ERRORS}
                   "-DCMAKE_CXX_COMPILER_LAUNCHER=${launcher}" -DCMAKE_CXX_FLAGS=-O0 -DCMAKE_SHARED_LINKER_FLAGS=${LINKER_FLAGS})
build_and_run_tour(${WORK}/build)
expect_output("equal to plain C" ${WORK}/build/demo)
expect_output("libfmt\\.so\\.1[2-9]" ldd ${WORK}/build/demo)
