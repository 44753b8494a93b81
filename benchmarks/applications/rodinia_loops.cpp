// The jobs of `rodinia_kernels.cpp`, as loops for a CPU.

#include <algorithm>
#include <array>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

void hotspot(float* __restrict out, const float* temp, const float* power, int cols, int rows) {
#pragma omp parallel for
  for (int y = 0; y < rows; ++y) {
    const float* row = temp + (y * cols);
    const float* north = temp + (std::max(y - 1, 0) * cols);
    const float* south = temp + (std::min(y + 1, rows - 1) * cols);
    const auto cell = [&](int x, int west, int east) {
      const float t = row[x];
      const float flow = (0.4F * (row[east] + row[west] - (2 * t))) + (0.3F * (south[x] + north[x] - (2 * t)));
      out[(y * cols) + x] = t + (0.1F * (power[(y * cols) + x] + flow + (0.01F * (80 - t))));
    };
    cell(0, 0, 1);
#pragma omp simd
    for (int x = 1; x < cols - 1; ++x) cell(x, x - 1, x + 1);
    cell(cols - 1, cols - 2, cols - 1);
  }
}

void kmeans(unsigned* membership, const float* points, const float* centres, int n, int features, int clusters) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    int best = 0;
    float least = 1e30F;
    for (int c = 0; c < clusters; ++c) {
      float distance = 0;
      for (int f = 0; f < features; ++f) {
        const float apart = points[(i * features) + f] - centres[(c * features) + f];
        distance += apart * apart;
      }
      best = distance < least ? c : best;
      least = std::min(least, distance);
    }
    membership[i] = best;
  }
}

// Each block of columns is widened by `steps` on both sides, and stays in the cache for all its rows.
void pathfinder(int* out, const int* first, const int* wall, int cols, int steps) {
  constexpr int kBlock = 2048;
  constexpr int kFar = 1 << 30;
#pragma omp parallel for
  for (int block = 0; block < cols; block += kBlock) {
    const int begin = std::max(block - steps, 0);
    const int width = std::min(block + kBlock + steps, cols) - begin;
    std::array<std::array<int, 2 * kBlock>, 2> rows;  // NOLINT(*-member-init)
    for (auto& row : rows) row[0] = row[width + 1] = kFar;
    std::copy_n(first + begin, width, &rows[0][1]);
    for (int step = 0; step < steps; ++step) {
      const int* above = rows[step % 2].data();
      int* below = rows[1 - (step % 2)].data();
#pragma omp simd
      for (int x = 0; x < width; ++x)
        below[x + 1] = std::min(std::min(above[x], above[x + 1]), above[x + 2]) + wall[(cols * step) + begin + x];
    }
    std::copy_n(&rows[steps % 2][1 + block - begin], std::min(kBlock, cols - block), out + block);
  }
}

void needleman_wunsch(Span<int> scores, const int* similarity, const int* borders, int penalty) {
#pragma omp parallel for
  for (int tile = 0; tile < scores.size / 256; ++tile) {
    const int* border = borders + (tile * 33);
    const int* above = border + 1;
    for (int y = 0; y < 16; ++y) {
      int* row = scores.data + (tile * 256) + (y * 16);
      int corner = y == 0 ? border[0] : border[16 + y];
      int left = border[17 + y];
      for (int x = 0; x < 16; ++x) {
        const int up = above[x];
        row[x] = left =
            std::max(std::max(corner + similarity[(tile * 256) + (y * 16) + x], up - penalty), left - penalty);
        corner = up;
      }
      above = row;
    }
  }
}

void bfs(Byte* __restrict reached, unsigned* __restrict cost, const Byte* frontier, const Byte* visited,
         const unsigned* start, const unsigned* edges, unsigned level, int n) {
#pragma omp parallel for
  for (int node = 0; node < n; ++node) {
    if (frontier[node] == 0) continue;
    for (unsigned edge = start[node], end = start[node + 1]; edge < end; ++edge) {
      const unsigned other = edges[edge];
      if (visited[other] != 0) continue;
      cost[other] = level + 1;
      reached[other] = 1;
    }
  }
}

void srad(float* __restrict out, const float* image, const unsigned* north, const unsigned* south, const unsigned* west,
          const unsigned* east, float q0, int cols, int n) {
#pragma omp parallel for
  for (int row = 0; row < n / cols; ++row) {
    const float* own = image + (row * cols);
    const float* above = image + (static_cast<int>(north[row]) * cols);
    const float* below = image + (static_cast<int>(south[row]) * cols);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      const float j = own[col];
      const float dn = above[col] - j;
      const float ds = below[col] - j;
      const float dw = own[static_cast<int>(west[col])] - j;
      const float de = own[static_cast<int>(east[col])] - j;
      const float g2 = ((dn * dn) + (ds * ds) + (dw * dw) + (de * de)) / (j * j);
      const float l = (dn + ds + dw + de) / j;
      const float den = 1 + (0.25F * l);
      const float q = ((0.5F * g2) - (0.0625F * l * l)) / (den * den);
      out[(row * cols) + col] = std::min(std::max(1 / (1 + ((q - q0) / (q0 * (1 + q0)))), 0.F), 1.F);
    }
  }
}

}  // namespace

HostLoops rodinia_loops() {
  return {host_loop("hotspot", hotspot),
          host_loop("kmeans", kmeans),
          host_loop("pathfinder", pathfinder),
          host_loop("needleman_wunsch", needleman_wunsch),
          host_loop("bfs", bfs),
          host_loop("srad", srad)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
