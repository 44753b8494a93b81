function(kiln_add_example name)
  add_executable(kiln_${name} ${name}.cpp)
  kiln_configure_target(kiln_${name})
  target_link_libraries(kiln_${name} PRIVATE kiln::kiln ${ARGN})
endfunction()

kiln_add_example(tour)
kiln_add_example(formula)
kiln_add_example(particles)
kiln_add_example(transpose)
if(KILN_CPU)
  kiln_add_example(demo fmt::fmt)
endif()

if(KILN_C_LIBRARY)
  add_executable(kiln_saxpy c/saxpy.c)
  kiln_configure_target(kiln_saxpy)
  target_link_libraries(kiln_saxpy PRIVATE kiln::c)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  kiln_add_example(mpi_stencil MPI::MPI_CXX)
endif()

if(NOT KILN_TESTING)
  return()
endif()

kiln_add_suite(tour NAME example_tour COMMAND kiln_tour)
if(KILN_CPU)
  add_test(NAME example_demo COMMAND kiln_demo)
  set_tests_properties(example_demo PROPERTIES ENVIRONMENT KILN_NVRTC_LIBRARY=none.so)  # It must need nothing of NVIDIA's.
  add_test(NAME example_particles COMMAND kiln_particles particles.ppm 1000 16)
  set_tests_properties(example_particles PROPERTIES ENVIRONMENT KILN_DEVICE=cpu
                       PASS_REGULAR_EXPRESSION "from [56].% to 9.%, and the temperature is (0[.]9|1[.][01])")
endif()

add_test(NAME example_formula COMMAND kiln_formula "sqrt(x*x + y * y) / 2 - -1" x=3,5 y=4,12 unused=0,0)
add_test(NAME example_formula_error COMMAND kiln_formula "x + sin(x)" x=1)
set_tests_properties(example_formula PROPERTIES PASS_REGULAR_EXPRESSION "^3.5\n7.5\n$")
set_tests_properties(example_formula_error PROPERTIES PASS_REGULAR_EXPRESSION "or abs at character 5 ")

if(MPI_FOUND AND KILN_CPU)
  # The second run finds the first one's kernel. The settings are for Open MPI in a small container with no network.
  add_test(NAME example_mpi_stencil COMMAND sh -c [[rm -rf "$KILN_CACHE_DIR" && "$@" && "$@"]] sh
                                            ${MPIEXEC_EXECUTABLE} -n 4 $<TARGET_FILE:kiln_mpi_stencil>)
  set_tests_properties(example_mpi_stencil PROPERTIES
    PASS_REGULAR_EXPRESSION "4 ranks agree with one process, after [1-4] compiles.*4 ranks agree with one process, after 0 ")
  set_property(TEST example_mpi_stencil PROPERTY ENVIRONMENT KILN_CACHE=on KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/mpi_cache
               OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
               OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm=isolated)
else()
  kiln_add_skipped_test(example_mpi_stencil "MPI and KILN_CPU")
endif()
