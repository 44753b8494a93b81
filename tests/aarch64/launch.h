#pragma once

// NOLINTBEGIN(modernize-deprecated-headers, *-avoid-c-arrays): the guest is C.
#include <stdint.h>

struct Request {
  char library[1024];
  char symbol[1024];
  char launch[1024];
};

// The start of the file that describes a launch. Its arguments follow, then a word for each that is 1 if the argument
// is an offset in the file and not a number, and then the buffers.
struct LaunchHeader {
  uint64_t scratch_bytes;
  uint64_t arguments;
  uint32_t cube_count[4];
};
// NOLINTEND(modernize-deprecated-headers, *-avoid-c-arrays)
