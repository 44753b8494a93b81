#include <kiln/kiln.hpp>

#include <numeric>

using namespace kiln;

namespace {

constexpr Kernel kSquares{"squares", [](Array<u32> out) { out[absolute_pos()] = absolute_pos() * absolute_pos(); }};

}  // namespace

extern "C" unsigned sum_of_squares(const char* device, unsigned units) {
  const Client client = Client::open(device);
  const Buffer<u32> out = client.empty<u32>(10);
  kSquares.launch(client, CubeCount{1}, CubeDim{units}, out);
  const std::vector<u32> squares = client.download(out);
  return std::accumulate(squares.begin(), squares.end(), 0U);
}
