// Launches whose remarks depend on their grid, lengths, scalars or planes. recordings_test.py records them.
#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

void by_grid(Array<f32> out) { out[(unit_pos() * cube_count()) + cube_pos()] = 1.F; }

void by_length(Array<f32> out, Array<const Line<f32>> in) { out[unit_pos() * in.len()] = 1.F; }

void grid_stride(Array<f32> out) {
  for (Val<u32> k : range(absolute_pos(), out.len(), cube_count() * 32)) out[k] = 1.F;
}

struct Pair {
  Array<const u32> left;
  Array<const u32> right;
};

void named(Val<u32> divisor, Pair pair, Array<u32> out) {
  Val<u32> i = absolute_pos();
  out[i] = (pair.left[i] + pair.right[i]) / divisor;
}

void product(Array<f32> c, Array<const f16> a) {
  PlaneMatrix<f32> sum(MatrixUse::accumulator, 16, 16);
  PlaneMatrix<f16> left(MatrixUse::a, 16, 16);
  PlaneMatrix<f16> right(MatrixUse::b, 16, 16);
  left.load(a, 0, 16);
  right.load(a, 0, 16);
  sum.multiply_add(left, right);
  sum.store(c, 0, 16);
}

}  // namespace

int main() {
  const Client client = Client::open("interp", {.plane_dim = 8});
  const auto floats = [&](u64 size) { return client.zeros<f32>(size); };
  const auto words = [&] { return client.zeros<u32>(32); };
  Kernel{"one_cube", by_grid}.launch(client, {1}, {32}, floats(32));
  Kernel{"five_cubes", by_grid}.launch(client, {5}, {32}, floats(160));
  Kernel{"by_length", by_length}.launch(client, {1}, {32}, floats(96), lines(floats(12), 4));
  Kernel{"grid_stride", grid_stride}.launch(client, {1}, {32}, floats(1001));
  Kernel{"named", named}.launch(client, {1}, {32}, 3, {words(), words()}, words());
  Kernel{"small_cube", product}.launch(client, {1}, {8}, floats(256), client.zeros<f16>(256));
  Kernel{"whole_plane", product}.launch(client, {1}, {32}, floats(256), client.zeros<f16>(256));
}
