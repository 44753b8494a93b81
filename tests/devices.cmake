# The devices that the suites run on. Each folder of runtime/devices/ declares its own, in a tests.cmake.

# Declares one way to run the tests, such as a device on one driver with one plane width.
#
#   ENVIRONMENT  NAME=VALUE, for each test on it.
#   FAILS_ON     A regular expression. Output that matches it fails the test.
#   SUITES       Those that run on it: any of conformance, fuzz, library, embedding, runtime, typed, module, measure,
#                workloads and tour. `suite=FILTER` runs only the tests that GoogleTest's filter matches.
#   THOROUGH     The same, for suites that only `./dev fuzz` runs.
#   KERNELS      How many kernels the fuzzer generates for it. By default 20.
function(kiln_add_test_device name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FAILS_ON;KERNELS" "ENVIRONMENT;SUITES;THOROUGH")
  if(NOT arg_KERNELS)
    set(arg_KERNELS 20)
  endif()
  set_property(GLOBAL APPEND PROPERTY KILN_TEST_DEVICES ${name})
  foreach(field ENVIRONMENT FAILS_ON SUITES THOROUGH KERNELS)
    set_property(GLOBAL PROPERTY KILN_TEST_DEVICE_${name}_${field} "${arg_${field}}")
  endforeach()
endfunction()

# Runs a test on one of those devices.
function(kiln_use_device test device)
  get_property(environment GLOBAL PROPERTY KILN_TEST_DEVICE_${device}_ENVIRONMENT)
  get_property(fails_on GLOBAL PROPERTY KILN_TEST_DEVICE_${device}_FAILS_ON)
  if(NOT environment)
    message(FATAL_ERROR "${test} is to run on ${device}, which is no test device")
  endif()
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT ${environment})
  if(fails_on)
    set_property(TEST ${test} APPEND PROPERTY FAIL_REGULAR_EXPRESSION "${fails_on}")
  endif()
endfunction()

# Adds the test <suite>_<device> for each device that asks for the suite, or <NAME>_<device> if a NAME is given. The
# COMMAND finds the device's KERNELS in the variable TEST_KERNELS. WITHOUT is a filter of tests that run on no device.
# Sets `tests` to the tests' names.
function(kiln_add_suite suite)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;WITHOUT" "COMMAND;ENVIRONMENT")
  if(NOT arg_NAME)
    set(arg_NAME ${suite})
  endif()
  set(tests "")
  get_property(devices GLOBAL PROPERTY KILN_TEST_DEVICES)
  foreach(device IN LISTS devices)
    get_property(kernels GLOBAL PROPERTY KILN_TEST_DEVICE_${device}_KERNELS)
    foreach(effort SUITES THOROUGH)
      get_property(wanted GLOBAL PROPERTY KILN_TEST_DEVICE_${device}_${effort})
      list(FILTER wanted INCLUDE REGEX "^${suite}(=|$)")
      if(NOT wanted)
        continue()
      endif()
      set(test ${arg_NAME}_${device})
      if(effort STREQUAL THOROUGH)
        add_test(NAME ${test} CONFIGURATIONS Thorough COMMAND ${arg_COMMAND})
        set_tests_properties(${test} PROPERTIES LABELS thorough)
      else()
        add_test(NAME ${test} COMMAND ${arg_COMMAND})
      endif()
      set_property(TEST ${test} PROPERTY ENVIRONMENT ${arg_ENVIRONMENT} TEST_KERNELS=${kernels})
      string(REGEX REPLACE "^[a-z]+=?" "" filter "${wanted}")
      if(arg_WITHOUT AND filter MATCHES "-")
        string(APPEND filter :${arg_WITHOUT})
      elseif(arg_WITHOUT)
        string(APPEND filter -${arg_WITHOUT})
      endif()
      if(filter)
        set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT GTEST_FILTER=${filter})
      endif()
      kiln_use_device(${test} ${device})
      list(APPEND tests ${test})
    endforeach()
  endforeach()
  set(tests ${tests} PARENT_SCOPE)
endfunction()

# Debian 12's lavapipe and validator predate cooperative matrices, so conda-forge's is tested too.
find_file(KILN_LAVAPIPE lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json PATHS /usr/share/vulkan/icd.d)
find_file(KILN_RECENT_LAVAPIPE lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json
          PATHS ${KILN_DEV_CACHE}/lavapipe/share/vulkan/icd.d NO_DEFAULT_PATH)

# The stand-in takes the place of both vendors' drivers and compilers.
find_program(KILN_CLANG clang++-22)
set(KILN_HAS_STAND_IN OFF)
if(KILN_CUDA AND KILN_HIP AND KILN_CLANG)
  set(KILN_HAS_STAND_IN ON)
else()
  kiln_add_skipped_test(stand_in "KILN_CUDA, KILN_HIP and clang 22")
endif()

# Declares `device`, over the stand-in for a GPU of this architecture. The other arguments are as above.
function(kiln_add_stand_in_device device arch)
  if(NOT KILN_HAS_STAND_IN)
    return()
  endif()
  set(libraries CUDA NVRTC HIP HIPRTC)
  list(TRANSFORM libraries REPLACE "(.+)" "KILN_\\1_LIBRARY=$<TARGET_FILE:stand_in>")
  kiln_add_test_device(stand_in_${arch} ENVIRONMENT KILN_DEVICE=${device} STAND_IN_ARCH=${arch} ${libraries}
                       FAILS_ON "rule is broken" ${ARGN})
endfunction()

foreach(folder IN LISTS KILN_BUILT_FOLDERS)
  include(${folder}/tests.cmake OPTIONAL)
endforeach()
