// Kernels in the manner of Rodinia. `rodinia.cl` has the same ones, unit for unit.

#include "benchmarks/applications/kernels.hpp"

namespace kiln::benchmarks {
namespace {

// One time step of a chip's temperature. The edges are insulated.
void hotspot(Array<f32> out, Array<const f32> temp, Array<const f32> power, Val<i32> cols, Val<i32> rows) {
  Val<i32> x = cast<i32>(absolute_pos_x());
  Val<i32> y = cast<i32>(absolute_pos_y());
  return_if(x >= cols || y >= rows);
  Val<i32> west = select(x == 0, x, x - 1);
  Val<i32> east = select(x == cols - 1, x, x + 1);
  Val<i32> north = select(y == 0, y, y - 1);
  Val<i32> south = select(y == rows - 1, y, y + 1);
  Val<f32> t = temp[y * cols + x];
  Val<f32> across = temp[y * cols + east] + temp[y * cols + west] - 2.F * t;
  Val<f32> down = temp[south * cols + x] + temp[north * cols + x] - 2.F * t;
  out[y * cols + x] = t + 0.1F * (power[y * cols + x] + 0.4F * across + 0.3F * down + 0.01F * (80.F - t));
}

// Gives each point its nearest centre. A point's features are next to each other.
void kmeans(Array<u32> membership, Array<const f32> points, Array<const f32> centres, Val<u32> n, Val<u32> features,
            Val<u32> clusters) {
  Val<u32> i = absolute_pos();
  if_(i < n, [&] {
    Var<u32> best = 0;
    Var<f32> least = 1e30F;
    for (Val<u32> c : range(clusters)) {
      Var<f32> distance = 0.F;
      for (Val<u32> f : range(features)) {
        Val<f32> apart = points[i * features + f] - centres[c * features + f];
        distance += apart * apart;
      }
      if_(distance < least, [&] {
        least = distance;
        best = c;
      });
    }
    membership[i] = best;
  });
}

// The cheapest paths down `steps` rows of a wall. Cubes overlap by `steps` columns, so that none needs another's.
void pathfinder(Array<i32> out, Array<const i32> first, Array<const i32> wall, Val<i32> cols, Val<i32> steps) {
  Shared<i32> previous(256);
  Shared<i32> result(256);
  Val<i32> t = cast<i32>(unit_pos_x());
  Val<i32> x = (256 - 2 * steps) * cast<i32>(cube_pos_x()) - steps + t;
  Val<bool> valid = x >= 0 && x < cols;
  Val<i32> west = select(x > 0 && t > 0, t - 1, t);
  Val<i32> east = select(x < cols - 1 && t < 255, t + 1, t);
  if_(valid, [&] { previous[t] = first[x]; });
  sync_cube();
  for (Val<i32> step : range(steps)) {
    Val<bool> computes = valid && t > step && t < 255 - step;
    if_(computes, [&] { result[t] = min(min(previous[west], previous[t]), previous[east]) + wall[cols * step + x]; });
    sync_cube();
    if_(computes, [&] { previous[t] = result[t]; });
    sync_cube();
  }
  if_(valid && t >= steps && t < 256 - steps, [&] { out[x] = previous[t]; });
}

// A cube of 16 units fills one 16 by 16 tile of alignment scores, one anti-diagonal at a time.
void needleman_wunsch(Array<i32> scores, Array<const i32> similarity, Array<const i32> borders, Val<i32> penalty) {
  Shared<i32> score(17 * 17);
  Shared<i32> match(16 * 16);
  Val<i32> t = cast<i32>(unit_pos_x());
  Val<i32> tile = cast<i32>(cube_pos_x());
  if_(t == 0, [&] { score[0] = borders[tile * 33]; });
  score[t + 1] = borders[tile * 33 + 1 + t];
  score[(t + 1) * 17] = borders[tile * 33 + 17 + t];
  for (Val<i32> row : range(Val<i32>(16))) match[row * 16 + t] = similarity[tile * 256 + row * 16 + t];
  sync_cube();
  for (Val<i32> diagonal : range(Val<i32>(31))) {
    Val<i32> x = t + 1;
    Val<i32> y = diagonal - t + 1;
    if_(y >= 1 && y <= 16, [&] {
      Val<i32> matched = score[(y - 1) * 17 + x - 1] + match[(y - 1) * 16 + x - 1];
      score[y * 17 + x] = max(matched, max(score[y * 17 + x - 1], score[(y - 1) * 17 + x]) - penalty);
    });
    sync_cube();
  }
  for (Val<i32> row : range(Val<i32>(16))) scores[tile * 256 + row * 16 + t] = score[(row + 1) * 17 + t + 1];
}

// One level of a breadth-first search, over a graph in CSR form.
void bfs(Array<u8> reached, Array<u32> cost, Array<const u8> frontier, Array<const u8> visited, Array<const u32> start,
         Array<const u32> edges, Val<u32> level, Val<u32> n) {
  Val<u32> node = absolute_pos();
  if_(node < n && frontier[node] != 0, [&] {
    for (Val<u32> edge : range(start[node], start[node + 1])) {
      Val<u32> other = edges[edge];
      if_(visited[other] == 0, [&] {
        cost[other] = level + 1;
        reached[other] = 1;
      });
    }
  });
}

// The diffusion coefficients of speckle-reducing anisotropic diffusion. Tables give each row's and column's neighbours.
void srad(Array<f32> out, Array<const f32> image, Array<const u32> north, Array<const u32> south, Array<const u32> west,
          Array<const u32> east, Val<f32> q0, Val<u32> cols, Val<u32> n) {
  Val<u32> i = absolute_pos();
  if_(i < n, [&] {
    Val<u32> row = i / cols;
    Val<u32> col = i % cols;
    Val<f32> j = image[i];
    Val<f32> dn = image[north[row] * cols + col] - j;
    Val<f32> ds = image[south[row] * cols + col] - j;
    Val<f32> dw = image[row * cols + west[col]] - j;
    Val<f32> de = image[row * cols + east[col]] - j;
    Val<f32> g2 = (dn * dn + ds * ds + dw * dw + de * de) / (j * j);
    Val<f32> l = (dn + ds + dw + de) / j;
    Val<f32> den = 1.F + 0.25F * l;
    Val<f32> q = (0.5F * g2 - 0.0625F * l * l) / (den * den);
    out[i] = clamp(1.F / (1.F + (q - q0) / (q0 * (1.F + q0))), 0.F, 1.F);
  });
}

}  // namespace

Binders rodinia_kernels() {
  return {binder("hotspot", hotspot),
          binder("kmeans", kmeans),
          binder("pathfinder", pathfinder),
          binder("needleman_wunsch", needleman_wunsch),
          binder("bfs", bfs),
          binder("srad", srad)};
}

}  // namespace kiln::benchmarks
