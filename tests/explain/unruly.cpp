// Launches that are hard to sample. They are recorded with planes of 64 units, and misbehave with a CPU's narrower
// ones.
#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

void crashes(Array<u32> out) { out[select(plane_dim() < 64, unit_pos() << 25, Val<u32>(0))] = 1; }

void never_ends(Array<u32> out) {
  while_([&] { return atomic_add(out, 0, 2) % 2 + plane_dim() < 64; }, [] {});
}

void prints(Array<u32> out) {
  print("unit {} here", unit_pos());
  out[0] = 1;
}

}  // namespace

int main() {
  const Client client = Client::open("interp", {.plane_dim = 64});
  Kernel{"crashes", crashes, {.bounds = Bounds::unchecked}}.launch(client, {1}, {32}, client.zeros<u32>(1));
  Kernel{"never_ends", never_ends}.launch(client, {1}, {1}, client.zeros<u32>(1));
  Kernel{"prints", prints}.launch(client, {1}, {1}, client.zeros<u32>(1));
}
