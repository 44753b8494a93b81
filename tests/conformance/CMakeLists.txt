# One program, run once for each device and plane width.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kiln_add_test_program(conformance_test SOURCES ${sources} LINKS kiln::kiln)

function(add_conformance_run name)
  add_test(NAME conformance_${name} COMMAND conformance_test --gtest_brief=1)
  set_tests_properties(conformance_${name} PROPERTIES ENVIRONMENT "KILN_VERIFY=1;${ARGN}")
endfunction()

add_conformance_run(interp KILN_DEVICE=interp)
if(KILN_CPU)
  foreach(width 4 8 16)
    add_conformance_run(cpu_${width} KILN_DEVICE=cpu KILN_PLANE_DIM=${width})
  endforeach()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_conformance_run(cpu_avx2 KILN_DEVICE=cpu KILN_CPU_ARCH=x86-64-v3)
  endif()
endif()
