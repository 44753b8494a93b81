#pragma once

#include <kiln/runtime/client.hpp>

namespace kiln {

// The device that KILN_DEVICE names. The tests also know "aarch64", which is the CPU compiler's code under qemu.
Client open_test_client();

}  // namespace kiln
