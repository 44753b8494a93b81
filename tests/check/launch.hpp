#pragma once

#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <string>

#include "tests/support/errors.hpp"

namespace kiln {

using ::testing::AllOf;
using ::testing::HasSubstr;

inline const std::string kSound = "no error";

// What `check` says of a kernel, in planes of 8, on a buffer of 256 zeros.
inline std::string verdict(CubeCount count, CubeDim dim, void (*function)(Array<u32>), KernelOptions options = {}) {
  const Client client = Client::open("check", {.plane_dim = 8});
  return error_of([&] { Kernel{"k", function, options}.launch(client, count, dim, client.zeros<u32>(256)); });
}

inline auto names_line(int line) { return HasSubstr("_test.cpp:" + std::to_string(line)); }

}  // namespace kiln
