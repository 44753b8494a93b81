// The three kernels of docs/transpose.md. It launches each once, and checks the result.
#include <kiln/kiln.hpp>

#include <iostream>
#include <numeric>
#include <vector>

using namespace kiln;

namespace {

constexpr u32 kTile = 32;
constexpr u32 kRows = 8;

// Each unit moves one element.
void naive(Array<f32> out, Array<const f32> in, Val<u32> size) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  out[x * size + y] = in[y * size + x];
}

// A cube turns a tile round in shared memory, so that it both reads and writes along rows.
void tiled(Array<f32> out, Array<const f32> in, Val<u32> size, Comptime<u32> pitch) {
  Shared<f32> tile(kTile * *pitch);
  Val<u32> left = cube_pos_x() * kTile;
  Val<u32> top = cube_pos_y() * kTile;
  Val<u32> x = unit_pos_x();
  for (u32 step = 0; step < kTile; step += kRows) {
    Val<u32> y = unit_pos_y() + step;
    tile[y * *pitch + x] = in[(top + y) * size + left + x];
  }
  sync_cube();
  for (u32 step = 0; step < kTile; step += kRows) {
    Val<u32> y = unit_pos_y() + step;
    out[(left + y) * size + top + x] = tile[x * *pitch + y];
  }
}

constexpr u32 kSize = 2048;

template <class Launch>
bool transposes(const Client& client, const Launch& launch) {
  std::vector<f32> matrix(u64{kSize} * kSize);
  std::iota(matrix.begin(), matrix.end(), 0.F);
  const Buffer<f32> out = client.zeros<f32>(matrix.size());
  launch(out, client.upload(matrix));
  const std::vector<f32> result = client.download(out);
  for (u64 index = 0; index < matrix.size(); ++index) {
    if (result[index] != matrix[(index % kSize * kSize) + (index / kSize)]) return false;
  }
  return true;
}

}  // namespace

int main() {
  const Client client = Client::open();
  const CubeDim cube{kTile, kRows};
  const CubeCount tiles{kSize / kTile, kSize / kTile};
  const bool all_right =
      transposes(client,
                 [&](auto out, auto in) {
                   Kernel{"naive", naive}.launch(client, {tiles.x, kSize / kRows}, cube, out, in, kSize);
                 }) &&
      transposes(client, [&](auto out,
                             auto in) { Kernel{"tiled", tiled}.launch(client, tiles, cube, out, in, kSize, kTile); }) &&
      transposes(client, [&](auto out, auto in) {
        Kernel{"padded", tiled}.launch(client, tiles, cube, out, in, kSize, kTile + 1);
      });
  std::cout << (all_right ? "All three transposes are right.\n" : "A transpose is wrong.\n");
  return all_right ? 0 : 1;
}
