// Launches the kernels that export_test.py exports, and prints kiln's own results, a line for each.
#include <kiln/kiln.hpp>

#include <iostream>
#include <vector>

using namespace kiln;

namespace {

constexpr u32 kCount = 1000;

void smooth(Array<f32> out, Array<const f32> in, Val<f32> gain, Val<f16> bias) {
  Shared<f32> tile(64);
  tile[unit_pos()] = exp(in[absolute_pos()]);
  sync_cube();
  out[absolute_pos()] = gain * tile[63 - unit_pos()] + plane_sum(tile[unit_pos()]) + cast<f32>(bias);
}

void mix(Array<Line<u32>> data, Val<u64> seed, Val<i8> step, Val<bool> flips) {
  Val<u32> salt = cast<u32>(seed >> 32) + cast<u32>(step);
  data[absolute_pos()] = select(flips, ~data[absolute_pos()], data[absolute_pos()]) * salt;
}

void row_sums(Array<f32> out, Tensor<const f32> matrix) {
  Val<u32> row = absolute_pos();
  return_if(row >= matrix.shape(0));
  Var<f32> sum = 0;
  for (Val<u32> column : range(matrix.shape(1))) sum += matrix[row * matrix.stride(0) + column * matrix.stride(1)];
  out[row] = sum;
}

void copy_view(Tensor<Line<f32>> out, View<const f32, Coords<2>> in) {
  Coords<2> at{absolute_pos_y(), absolute_pos_x()};
  out[(absolute_pos_y() * out.stride(0) / 4) + absolute_pos_x()] = in[at];
}

template <class T>
void show(const Client& client, const Buffer<T>& buffer) {
  for (const T value : client.download(buffer)) std::cout << value << ' ';
  std::cout << '\n';
}

}  // namespace

int main() {
  const Client client = Client::open("cpu");
  std::cout.precision(9);
  std::vector<f32> ramp;
  std::vector<u32> counts;
  for (u32 index = 0; index < kCount; ++index) {
    ramp.push_back(static_cast<f32>(index) / 512);
    counts.push_back(index);
  }
  const Buffer<f32> in = client.upload(ramp);
  const Buffer<f32> out = client.zeros<f32>(kCount);
  Kernel{"smooth", smooth}.launch(client, {16}, {64}, out, in, 0.3F, f16(0.1F));
  show(client, out);
  Kernel{"smooth", smooth}.launch(client, {16}, {64}, out, out, 0.3F, f16(0.1F));  // Dumps it a second time.

  const Buffer<u32> data = client.upload(counts);
  Kernel{"lambda", mix}.launch(client, {4}, {64}, lines(data, 4), 0xfedc'ba98'7654'3210, -3, true);
  show(client, data);

  const Buffer<f32> sums = client.zeros<f32>(25);
  Kernel{"row sums", row_sums}.launch(client, {1}, {32}, sums, TensorHandle<f32>{in, {25, 40}, {1, 25}});
  show(client, sums);

  const TensorHandle<f32> wide{client.zeros<f32>(32), {2, 12}, {16, 1}};
  Kernel{"copy_view", copy_view}.launch(client, {1}, {3, 2}, lines(wide, 4), TensorHandle<f32>{in, {2, 3}, {1, 2}});
  show(client, wide.buffer);
}
