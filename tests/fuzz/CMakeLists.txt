add_library(kiln_fuzzing STATIC dice.cpp generate.cpp grid_patterns.cpp idiom_patterns.cpp in_place.cpp shrink.cpp trial.cpp values.cpp)
kiln_configure_target(kiln_fuzzing)
target_link_libraries(kiln_fuzzing PUBLIC kiln::kiln fmt::fmt)

kiln_add_test_tool(kiln_fuzz SOURCES main.cpp LINKS kiln_fuzzing no_disk_cache test_client)

kiln_add_test(fuzz_test LINKS kiln_fuzzing SOURCES fuzz_test.cpp)

# `./dev fuzz` runs these same tests with a larger KILN_FUZZ_SCALE, which multiplies the count.
kiln_add_suite(fuzz ENVIRONMENT KILN_VERIFY=1 COMMAND sh -c
               [[exec "$0" --count $((TEST_KERNELS * ${KILN_FUZZ_SCALE:-1})) --seed "${KILN_FUZZ_SEED:-0}"]]
               $<TARGET_FILE:kiln_fuzz>)
set_tests_properties(${tests} PROPERTIES LABELS generated TIMEOUT 86400)

# Any build compiles the libFuzzer target. The `fuzz` preset links it.
add_library(parser_fuzzing OBJECT parser_fuzzer.cpp)
kiln_configure_target(parser_fuzzing)
target_link_libraries(parser_fuzzing PUBLIC kiln::kiln)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(parser_fuzzer)
  target_link_libraries(parser_fuzzer PRIVATE parser_fuzzing)
  target_link_options(parser_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
