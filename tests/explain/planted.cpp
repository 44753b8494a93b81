// Slow kernels, each with one planted cause among lines that only look suspicious. A comment names the kernel and the
// remark that must come first. ranking_test.py records them.
#include <kiln/kiln.hpp>
#include <kiln/library.hpp>

#include <vector>

using namespace kiln;

namespace {

constexpr u32 kUnits = 1U << 16;
constexpr u32 kHugeSize = 1U << 24;
constexpr u32 kSide = 2048;

void ticket(Array<u32> out, Array<const u32> in, Array<u32> counter) {
  Val<u32> i = absolute_pos();
  Var<u32> value = in[i] + in[i ^ 5];
  if_(value % 2 == 0, [&] { value += 3; });
  Val<u32> place = atomic_swap(counter, 0, i);  // ticket: contended
  out[i] = place + value;
}

void lookup(Array<u32> out, Array<const u32> in, Array<const u32> huge) {
  Val<u32> i = absolute_pos();
  Var<u32> state = in[i] + in[i ^ 5];
  for (Val<u32> k : range(32)) {
    Val<u32> place = ((state + k) * 2654435761U) % kHugeSize;
    Val<u32> found = huge[place];  // lookup: gather
    state = (state * 5) + found + 1;
  }
  out[i] = state;
}

void retry(Array<u32> out, Array<const u32> in, Array<u32> cells) {
  Val<u32> i = absolute_pos();
  Val<u32> value = in[i] + in[i ^ 5];
  Var<u32> seen = 0;
  Var<bool> is_done = false;
  while_([&] { return !is_done; },
         [&] {
           Val<u32> old = atomic_compare_swap(cells, value % 8, seen, (seen * 3) + value);  // retry: contended
           is_done = old == seen;
           seen = old;
         });
  out[i] = seen;
}

void column_sums(Array<f32> out, Array<const f32> in, Val<u32> side) {
  Val<u32> x = absolute_pos();
  Var<f32> sum = 0.F;
  for (Val<u32> y : range(side)) sum += in[(y * side) + x];  // column_sums: memory order
  out[x] = sum;
}

void columns(Array<f32> out, Array<const f32> in, Array<const f32> weights, Val<u32> side) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  Val<f32> weight = weights[x] + weights[y];
  Val<f32> value = in[(x * side) + y];  // columns: memory order
  out[(y * side) + x] = (value * weight) + 1.F;
}

void division(Array<u32> out, Array<const u32> in) {
  Val<u32> i = absolute_pos();
  Val<u64> divisor = cast<u64>(in[i ^ 5]) + 3;
  Var<u64> state = cast<u64>(in[i]);
  for (Val<u32> k : range(32)) {
    Val<u64> number = ~state + cast<u64>(k);
    state = number / (divisor + cast<u64>(k));  // division: emulated
  }
  out[i] = cast<u32>(state);
}

void power(Array<u32> out, Array<const u32> in) {
  Val<u32> i = absolute_pos();
  Var<f64> x = cast<f64>(in[i] % 7) + sqrt(cast<f64>(in[i ^ 5]));
  for (Val<u32> k : range(32)) {
    Val<f64> base = x + cast<f64>(k) + 1.0;
    x = pow(base, 0.37);  // power: emulated
  }
  out[i] = cast<u32>(x);
}

// One unit in 64 takes far more trips than its neighbours.
void straggler(Array<u32> out, Array<const u32> in) {
  Val<u32> i = absolute_pos();
  Val<u32> trips = select(in[i] % 64 == 0, Val<u32>(2000), Val<u32>(1));
  Var<u32> state = in[i ^ 5];
  for (Val<u32> k : range(trips)) {  // straggler: divergent
    state = (state * 1664525U) + k;
    state ^= state >> 13;
  }
  out[i] = state;
}

// The estimate looks at a cube in the middle of the grid, and so takes this loop to be skipped.
void first_cube(Array<u32> out, Array<const u32> in) {
  if_(cube_pos() == 0, [&] {
    Var<f64> x = cast<f64>(in[unit_pos()]);
    for ([[maybe_unused]] Val<u32> k : range(2000)) {
      x = pow(x + 1.0, 0.37);  // first_cube: emulated
    }
    out[unit_pos()] = cast<u32>(x);
  });
}

// Nothing is wrong with these two.
void polynomial(Array<f32> out, Array<const f32> in) {
  Val<u32> i = absolute_pos();
  return_if(i >= out.len());
  Var<f32> x = in[i];
  for ([[maybe_unused]] Val<u32> k : range(500)) {
    x = (((((x * 0.1F) + 0.2F) * x) + 0.3F) * x) + 0.1F;  // polynomial: hot
  }
  out[i] = x;
}

void total(Array<f32> out, Array<const f32> in) {
  Var<f32> sum = 0.F;
  for (Val<u32> k : range(unit_pos(), kSide * 8, 256)) sum += in[(cube_pos() * kSide * 8) + k];
  Val<f32> all = library::cube_reduce(sum + 1.F);
  if_(unit_pos() == 0, [&] { out[cube_pos()] = all; });
}

// Its loop would not run again on its own results.
void halve(Array<u32> data) {
  Val<u32> i = absolute_pos();
  Var<u32> value = data[i];
  while_([&] { return value != 0; }, [&] { value /= 2; });  // in_place: divergent
  data[i] = value;
}

void noise(Array<f32> out) {
  Val<u32> i = absolute_pos();
  const auto numbers = library::random_normal(7, i);  // noise: emulated
  out[i] = numbers[0] + numbers[3];
}

}  // namespace

int main() {
  const Client client = Client::open("cpu");
  std::vector<u32> random(kUnits);
  u32 state = 1;
  for (u32& number : random) number = (state = (state * 1664525U) + 1013904223U) >> 8;
  const Buffer<u32> in = client.upload(random);
  const Buffer<u32> out = client.zeros<u32>(kUnits);
  const auto floats = [&](u32 size) { return client.zeros<f32>(size); };
  const CubeCount count{kUnits / 256};
  const CubeDim dim{256};
  Kernel{"ticket", ticket}.launch(client, count, dim, out, in, client.zeros<u32>(1));
  Kernel{"lookup", lookup}.launch(client, count, dim, out, in, client.zeros<u32>(kHugeSize));
  Kernel{"columns", columns}.launch(client, {kSide / 256, kSide}, dim, floats(kSide * kSide), floats(kSide * kSide),
                                    floats(kSide), kSide);
  Kernel{"retry", retry}.launch(client, count, dim, out, in, client.zeros<u32>(8));
  Kernel{"column_sums", column_sums}.launch(client, {kSide / 256}, dim, floats(kSide), floats(kSide * kSide), kSide);
  Kernel{"division", division}.launch(client, count, dim, out, in);
  Kernel{"power", power}.launch(client, count, dim, out, in);
  Kernel{"straggler", straggler}.launch(client, count, dim, out, in);
  Kernel{"first_cube", first_cube}.launch(client, count, dim, out, in);
  Kernel{"polynomial", polynomial}.launch(client, count, dim, floats(kUnits), floats(kUnits));
  Kernel{"total", total}.launch(client, {64}, dim, floats(64), floats(64 * kSide * 8));
  Kernel{"in_place", halve}.launch(client, count, dim, in);
  Kernel{"noise", noise}.launch(client, count, dim, floats(kUnits));
  library::sum(client, floats(kUnits));
  library::map(client, floats(kUnits), [](Val<f32> x) { return erf(x); }, floats(kUnits));  // map: emulated
}
