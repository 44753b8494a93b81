find_program(KILN_QEMU qemu-aarch64)
find_program(KILN_LLD ld.lld-22)
find_path(KILN_GUEST_ROOT lib/ld-linux-aarch64.so.1 PATHS /usr/aarch64-linux-gnu NO_DEFAULT_PATH)
if(NOT (KILN_QEMU AND KILN_LLD AND KILN_CLANG AND KILN_GUEST_ROOT))
  kiln_add_skipped_test(aarch64 "qemu-user, clang 22, lld 22 and a C library for AArch64")
  return()
endif()
# This is the CPU with planes of 4, so the tests run the parts of the suite that depend most on the instruction set.
kiln_add_test_device(aarch64 ENVIRONMENT KILN_DEVICE=aarch64
                     SUITES conformance=Miscompiles.*:Plane.*:Float/0.*:F16.*:Bits.*:Atomics/0.*:Barrier.*:BufferIndex.* fuzz)
kiln_add_test_device(aarch64_whole ENVIRONMENT KILN_DEVICE=aarch64 THOROUGH conformance)

set(guest ${CMAKE_CURRENT_BINARY_DIR}/guest)
add_custom_command(OUTPUT ${guest} DEPENDS guest.c launch.h
  COMMAND ${KILN_CLANG} -x c --target=aarch64-linux-gnu -nostdlib++ --ld-path=${KILN_LLD} -I${PROJECT_SOURCE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/guest.c -o ${guest})
add_custom_target(aarch64_guest DEPENDS ${guest})

# For the warnings and the linter.
add_library(aarch64_guest_on_host OBJECT guest.c)
kiln_configure_target(aarch64_guest_on_host)

target_sources(test_client PRIVATE emulated_device.cpp)
target_compile_definitions(test_client PRIVATE KILN_HAS_QEMU KILN_QEMU="${KILN_QEMU}" KILN_LLD="${KILN_LLD}"
                           KILN_GUEST="${guest}" KILN_GUEST_ROOT="${KILN_GUEST_ROOT}")
add_dependencies(test_client aarch64_guest)
