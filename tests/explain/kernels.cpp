// Kernels whose comments list the remarks that their lines must get, on an NVIDIA GPU and on a CPU with AVX2. A line
// gets no others. Launched under KILN_DUMP, they are remarks_test.py's input.
#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

using Out = Array<f32>;
using In = Array<const f32>;
using Indices = Array<const u32>;

void strides(Out out, In in, Indices /*indices*/, Val<u32> n) {
  Val<u32> i = absolute_pos();
  Var<f32> sum = in[i];
  sum += in[n - i];
  sum += in[i % 4096];
  sum += in[n];
  sum += in[i / 32];
  sum += in[i ^ 5];
  sum += in[2 * i];    // cuda: uncoalesced
  sum += in[100 * i];  // cuda: uncoalesced; cpu: gather
  sum += in[n * i];    // cuda: uncoalesced; cpu: gather
  for (Val<u32> k : range(n)) sum += in[k * n + i];
  for (Val<u32> k : range(n)) sum += in[i * n + k];  // cuda: uncoalesced; cpu: gather
  out[i * 64] = sum;                                 // cuda: uncoalesced; cpu: scatter
}

void indirect(Out out, In in, Indices indices, Val<u32> /*n*/) {
  Val<u32> i = absolute_pos();
  Var<f32> sum = in[indices[cube_pos()] + unit_pos()];
  sum += in[indices[i]];           // cuda: gather; cpu: gather
  out[indices[i + 1]] = sum;       // cuda: scatter; cpu: scatter
  atomic_add(out, indices[i], 1);  // cuda: scatter; cpu: scatter
}

void banks(Out out, In in, Indices /*indices*/, Val<u32> /*n*/) {
  Shared<f32> tile(4096);
  Shared<f64> wide(512);
  Val<u32> lane = unit_pos() % 32;
  Val<u32> row = unit_pos() / 32;
  tile[unit_pos()] = in[absolute_pos()];
  wide[unit_pos()] = cast<f64>(in[absolute_pos()]);
  sync_cube();
  Var<f32> sum = tile[row];
  sum += tile[lane * 32 + row];           // cuda: bank conflict; cpu: gather
  sum += tile[lane * 33 + row];           // cpu: gather
  sum += tile[lane * 32 + (row ^ lane)];  // cpu: gather
  sum += cast<f32>(wide[2 * lane]);       // cuda: bank conflict
  out[absolute_pos()] = sum;
}

// The first trip is free of conflicts, and the second's guard leaves half the units.
void tree(Out out, In in, Indices /*indices*/, Val<u32> /*n*/) {
  Shared<f32> sums(256);
  sums[unit_pos()] = in[absolute_pos()];
  Var<u32> span = 1;
  while_([&] { return span < 64; },
         [&] {
           sync_cube();
           Val<u32> place = span * unit_pos();
           if_(place < 256, [&] { sums[place] = 1.F; });  // cuda: divergent, bank conflict; cpu: divergent, scatter
           span *= 2;
         });
  sync_cube();
  out[absolute_pos()] = sums[unit_pos()];
}

void branches(Out out, In in, Indices indices, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);  // cpu: divergent
  if_(n > 7, [&] { out[i] = 1.F; });
  if_(unit_pos() < 64, [&] { out[i] = 2.F; });
  if_(unit_pos() < 100, [&] { out[i] = 3.F; });                 // cuda: divergent; cpu: divergent
  if_(i % 2 == 0, [&] { out[i] = 4.F; });                       // cuda: divergent; cpu: divergent
  if_(in[i] > 0.F, [&] { out[i] = 5.F; });                      // cuda: divergent; cpu: divergent
  if_(cast<f32>(i) < in[0], [&] { out[i] = 6.F; });             // cuda: divergent; cpu: divergent
  for (Val<u32> k : range(indices[i])) out[i] += cast<f32>(k);  // cuda: divergent; cpu: divergent
}

// Nothing here shows in a loop's first trips.
void late(Out out, In in, Indices /*indices*/, Val<u32> n) {
  Val<u32> i = absolute_pos();
  Var<f32> sum = 0.F;
  for (Val<u32> k : range(i)) sum += in[k];                        // cuda: divergent; cpu: divergent
  for (Val<u32> k : range(i, n)) sum += in[k];                     // cuda: divergent; cpu: divergent
  for (Val<u32> k : range(100 + (i % 2 * 50))) sum += in[k];       // cuda: divergent; cpu: divergent
  for (Val<u32> k : range(n)) if_(k <= i, [&] { sum += in[k]; });  // cuda: divergent; cpu: divergent
  for (Val<u32> tile : range(0, n, 64)) {
    for (Val<u32> k : range(64)) if_(tile + k <= i, [&] { sum += in[k]; });  // cuda: divergent; cpu: divergent
  }
  for (Val<u32> k : range(1000)) {
    if_(k == 700, [&] { sum += in[100 * i]; });                     // cuda: uncoalesced; cpu: gather
    if_(k > 500, [&] { if_(i % 2 == 0, [&] { out[i] = sum; }); });  // cuda: divergent
  }
  out[i] = sum;
}

// Only the last trip of each is ragged.
void striding(Out out, In in, Indices /*indices*/, Val<u32> n) {
  Var<f32> sum = 0.F;
  for (Val<u32> k : range(absolute_pos(), n - 3, cube_count() * 256)) sum += in[k];  // cpu: divergent
  for (Val<u32> k : range(unit_pos(), n - 3, 256)) sum += in[k];                     // cpu: divergent
  for (Val<u32> k : range(unit_pos() % 32, 1000, 32)) sum += in[k];
  for (Val<u32> k : range(0, n, 256)) if_(k + unit_pos() < n - 3, [&] { sum += in[k]; });  // cpu: divergent
  out[absolute_pos()] = sum;
}

void exchanges(Out out, In in, Indices indices, Val<u32> /*n*/) {
  Val<u32> i = absolute_pos();
  Val<u32> partner = plane_shuffle_xor(i, 1);
  Val<u32> count = plane_inclusive_sum(min(i + 1, 1));  // cuda: emulated; cpu: emulated
  Val<u32> loaded = plane_shuffle_xor(indices[i], 1);
  Var<f32> sum = in[partner];  // cpu: gather
  sum += in[count];            // cpu: gather
  sum += in[100 * partner];    // cuda: uncoalesced; cpu: gather
  sum += in[loaded];           // cuda: gather; cpu: gather
  out[i] = sum;
}

void emulation(Out out, In in, Indices indices, Val<u32> n) {
  Val<u32> i = absolute_pos();
  Var<f32> x = sqrt(in[i]) * 3.F;
  x = erf(x);                  // cuda: emulated; cpu: emulated
  x = plane_inclusive_sum(x);  // cuda: emulated; cpu: emulated
  x += cast<f32>(indices[i] / 10);
  x += cast<f32>(indices[i] / n);  // cuda: emulated
  x += cast<f32>(n / indices[i]);  // cuda: emulated; cpu: emulated
  atomic_max(out, 0, x);           // cuda: emulated, contended
}

void locals(Out out, In in, Indices /*indices*/, Val<u32> n) {
  Local<f32> kept(4);
  Local<f32> indexed(64);
  kept[2] = in[absolute_pos()];
  indexed[n] = kept[2];                  // cuda: local memory
  out[absolute_pos()] = indexed[n + 1];  // cuda: local memory
}

// The only one with checked bounds. Cubes away from the edges need no check of an index that follows the position.
void checked(Out out, In in, Indices indices, Val<u32> /*n*/) {
  Shared<f32> tile(256);
  Val<u32> place = indices[absolute_pos()];
  tile[unit_pos()] = in[place];  // cuda: bounds check, gather; cpu: bounds check, gather
  sync_cube();
  Val<f32> value = tile[255 - unit_pos()];
  out[absolute_pos()] = value;
}

}  // namespace

int main() {
  const Client client = Client::open("interp");
  const auto dump = [&](const char* name, void (*function)(Out, In, Indices, Val<u32>),
                        Bounds bounds = Bounds::unchecked) {
    Kernel{name, function, {.bounds = bounds}}.launch(client, CubeCount{0}, CubeDim{256}, client.empty<f32>(1),
                                                      client.empty<f32>(1), client.empty<u32>(1), 1);
  };
  dump("strides", strides);
  dump("indirect", indirect);
  dump("banks", banks);
  dump("tree", tree);
  dump("branches", branches);
  dump("late", late);
  dump("striding", striding);
  dump("exchanges", exchanges);
  dump("emulation", emulation);
  dump("locals", locals);
  dump("checked", checked, Bounds::checked);
}
