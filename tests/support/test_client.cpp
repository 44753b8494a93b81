#include "support/test_client.hpp"

#include <kiln/ir/environment.hpp>

#include "aarch64/emulated_device.hpp"

namespace kiln {

Client open_test_client() {
#ifdef KILN_HAS_QEMU
  if (ir::environment("KILN_DEVICE") == "aarch64") return runtime::open_emulated_client();
#endif
  return Client::open();
}

}  // namespace kiln
