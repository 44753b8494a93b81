#include "tests/support/test_client.hpp"

#include "support/environment.hpp"
#include "tests/aarch64/emulated_device.hpp"
#include "tests/metal/stand_in_device.hpp"

namespace kiln {

Client open_test_client() {
#ifdef KILN_HAS_QEMU
  if (support::environment("KILN_DEVICE") == "aarch64") return runtime::open_emulated_client();
#endif
#ifdef KILN_METAL_SHIM
  if (support::environment("KILN_DEVICE") == "metal") return runtime::open_metal_stand_in();
#endif
  return Client::open();
}

}  // namespace kiln
