add_library(kiln_fuzzing STATIC dice.cpp generate.cpp shrink.cpp trial.cpp values.cpp)
kiln_configure_target(kiln_fuzzing)
target_include_directories(kiln_fuzzing PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kiln_fuzzing PUBLIC kiln::runtime fmt::fmt)

add_executable(kiln_fuzz main.cpp)
kiln_configure_target(kiln_fuzz)
target_link_libraries(kiln_fuzz PRIVATE kiln_fuzzing no_disk_cache)

kiln_add_test(fuzz_test LINKS kiln_fuzzing SOURCES fuzz_test.cpp)

# `./dev fuzz` runs these same tests with a larger KILN_FUZZ_SCALE, which multiplies the count.
function(add_fuzz_run name count)
  add_test(NAME fuzz_${name} COMMAND sh -c [[exec "$0" --count $(($1 * ${KILN_FUZZ_SCALE:-1})) --seed "${KILN_FUZZ_SEED:-0}"]]
                                     $<TARGET_FILE:kiln_fuzz> ${count})
  set_tests_properties(fuzz_${name} PROPERTIES LABELS generated TIMEOUT 86400 ENVIRONMENT "KILN_VERIFY=1;${ARGN}")
endfunction()

if(KILN_CPU)
  add_fuzz_run(cpu 100 KILN_DEVICE=cpu)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_fuzz_run(cpu_avx2 100 KILN_DEVICE=cpu KILN_CPU_ARCH=x86-64-v3)
  endif()
endif()
if(KILN_VULKAN)
  add_fuzz_run(vulkan 20 KILN_DEVICE=vulkan)
  kiln_validate_vulkan(fuzz_vulkan)
endif()
if(KILN_STAND_IN_ARCHS)
  add_fuzz_run(cuda 20)
  kiln_use_stand_in(fuzz_cuda sm_80)
endif()

# Any build compiles the libFuzzer target. The `fuzz` preset links it.
add_library(parser_fuzzing OBJECT parser_fuzzer.cpp)
kiln_configure_target(parser_fuzzing)
target_link_libraries(parser_fuzzing PUBLIC kiln::codegen)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(parser_fuzzer)
  target_link_libraries(parser_fuzzer PRIVATE parser_fuzzing)
  target_link_options(parser_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
