kiln_add_test(workloads_test SOURCES workloads_test.cpp LINKS kiln_workloads)

kiln_add_suite(workloads COMMAND sh -c [[exec "$0" --check --small --device "$KILN_DEVICE"]] $<TARGET_FILE:kiln_benchmarks>)

if(KILN_CPU)
  add_test(NAME workloads_cpu COMMAND kiln_benchmarks --check --device cpu)
  add_test(NAME applications_cpu COMMAND kiln_benchmarks --check --applications --device cpu)
  if(TARGET host_benchmarks)
    add_test(NAME applications_openmp COMMAND host_benchmarks --check --applications --device openmp)
  endif()

  if(TARGET library_benchmarks)
    add_test(NAME library_beside_peers COMMAND library_benchmarks --small --rounds 1)
  endif()

  # The table of `./dev bench` has a column for each peer. No time is judged.
  find_package(Python3 3.11 REQUIRED)
  add_test(NAME workloads_beside_peers
           COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/compare.py saxpy_small --rounds 1 --chart shares.svg
                   --programs $<TARGET_FILE_DIR:kiln_benchmarks> --peers ${KILN_DEV_CACHE})
  set_tests_properties(workloads_beside_peers PROPERTIES
                       PASS_REGULAR_EXPRESSION "kiln[ |]+Intel[ |]+PoCL[ |]+Ratio.*% of memory.*Geometric mean[ |]+[0-9]")
  kiln_skip_test_on(workloads_beside_peers " is left out: ")
endif()

if(TARGET glsl_benchmarks)
  add_test(NAME workloads_glsl COMMAND glsl_benchmarks --check --small)
endif()
