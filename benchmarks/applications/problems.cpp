// The sizes and inputs of the applications. No size is a power of two.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "benchmarks/applications/reference.hpp"
#include "benchmarks/inputs.hpp"

namespace kiln::benchmarks {
namespace {

using std::uint32_t;

// The cubes of a kernel with a grid-stride loop, as a program would choose them for a GPU of 80 multiprocessors.
constexpr uint32_t kResidentCubes = 320;

struct Launch {
  std::array<uint32_t, 2> cube_count;
  std::array<uint32_t, 2> cube_dim;
};

Launch covering(uint32_t units, uint32_t cube = 256) { return {{(units + cube - 1) / cube, 1}, {cube, 1}}; }
Launch striding(uint32_t units) { return covering(std::min(units, kResidentCubes * 256)); }

Launch covering(std::array<uint32_t, 2> units, std::array<uint32_t, 2> cube) {
  return {{(units[0] + cube[0] - 1) / cube[0], (units[1] + cube[1] - 1) / cube[1]}, cube};
}

// The workload fills in the kernel's name and the check.
struct Application {
  Launch launch;
  Arguments arguments;
  Agreement agreement{};
};

Words below(uint32_t size, uint32_t seed, uint32_t limit) {
  Words values(size);
  for (uint32_t i = 0; i < size; ++i) values[i] = hash(i, seed) % limit;
  return values;
}

template <class Vector>
Vector converted(const Words& words, int offset = 0) {
  Vector values(words.size());
  std::ranges::transform(words, values.begin(), [&](uint32_t word) {
    return static_cast<typename Vector::value_type>(static_cast<int>(word) + offset);
  });
  return values;
}

// One in `period` is set.
Bytes flags(uint32_t size, uint32_t seed, uint32_t period) {
  Bytes values(size);
  for (uint32_t i = 0; i < size; ++i) values[i] = hash(i, seed) % period == 0 ? 1 : 0;
  return values;
}

// The offsets of `count` ranges whose lengths are from `least` to `most`.
Words ragged(uint32_t count, uint32_t least, uint32_t most) {
  Words offsets(count + 1);
  for (uint32_t i = 0; i < count; ++i) offsets[i + 1] = offsets[i] + least + (hash(i, 9) % (most - least + 1));
  return offsets;
}

Words neighbours_at(uint32_t size, int distance) {
  Words indices(size);
  for (uint32_t i = 0; i < size; ++i)
    indices[i] = std::clamp(static_cast<int>(i) + distance, 0, static_cast<int>(size) - 1);
  return indices;
}

Application hotspot(uint32_t side) {
  const uint32_t rows = side - 13;
  return {covering({side, rows}, {16, 16}),
          arguments(unwritten_floats(side * rows), uniform(side * rows, 1, 320, 340), uniform(side * rows, 2, 0, 1),
                    side, rows),
          {.tolerance = {1e-4}}};
}

// The coordinates are whole numbers, so that no rounding decides which centre is nearest.
Application kmeans(uint32_t n) {
  constexpr uint32_t kFeatures = 34;
  constexpr uint32_t kClusters = 5;
  return {covering(n), arguments(unwritten_words(n), converted<Floats>(below(n * kFeatures, 1, 100)),
                                 converted<Floats>(below(kClusters * kFeatures, 2, 100)), n, kFeatures, kClusters)};
}

Application pathfinder(uint32_t cols) {
  constexpr uint32_t kSteps = 20;
  constexpr uint32_t kColumnsInCube = 256 - (2 * kSteps);
  return {{{(cols + kColumnsInCube - 1) / kColumnsInCube, 1}, {256, 1}},
          arguments(Integers(cols), converted<Integers>(below(cols, 1, 10)),
                    converted<Integers>(below(cols * kSteps, 2, 10)), cols, kSteps)};
}

Application needleman_wunsch(uint32_t tiles) {
  return {covering(tiles * 16, 16),
          arguments(Integers(tiles * 256UL), converted<Integers>(below(tiles * 256, 1, 16), -4),
                    converted<Integers>(below(tiles * 33, 2, 60), -30), 10U)};
}

Application bfs(uint32_t n) {
  Words start = ragged(n, 2, 10);
  Words edges = below(start.back(), 1, n);
  return {covering(n),
          arguments(Bytes(n), Words(n), flags(n, 2, 4), flags(n, 3, 2), std::move(start), std::move(edges), 6U, n),
          {.outputs = 2}};
}

Application srad(uint32_t cols) {
  const uint32_t rows = cols - 44;
  const uint32_t n = rows * cols;
  return {covering(n),
          arguments(unwritten_floats(n), uniform(n, 1, 1, 2.7F), neighbours_at(rows, -1), neighbours_at(rows, 1),
                    neighbours_at(cols, -1), neighbours_at(cols, 1), 0.08F, cols, n),
          {.tolerance = {1e-4}}};
}

Application stencil_3d(uint32_t nx) {
  const uint32_t ny = nx - 10;
  const uint32_t nz = nx / 2;
  return {covering({nx, ny}, {32, 4}),
          arguments(Floats(1UL * nx * ny * nz), uniform(nx * ny * nz, 1, 0, 1), 0.5F, 0.25F, nx, ny, nz),
          {.tolerance = {1e-5}}};
}

Application mri_q(uint32_t n) {
  constexpr uint32_t kSamples = 300;
  return {covering(n),
          arguments(unwritten_floats(n), unwritten_floats(n), uniform(n, 1, -1, 1), uniform(n, 2, -1, 1),
                    uniform(n, 3, -1, 1), uniform(4 * kSamples, 4, -2, 2), n, kSamples),
          {.outputs = 2, .tolerance = {1e-3}}};
}

Application cutcp(uint32_t side) {
  constexpr uint32_t kAtoms = 200;
  const uint32_t n = side * side * side;
  const auto length = static_cast<float>(side);
  return {covering(n, 128),
          arguments(unwritten_floats(n), uniform(4 * kAtoms, 1, 0, length), length * length / 9, side, kAtoms),
          {.tolerance = {1e-4, 1e-4}}};
}

// The middle bins are the most frequent.
Application histo(uint32_t n) {
  const uint32_t half = std::min(n / 40, 50'000U);
  Words image = below(n, 1, half);
  for (uint32_t i = 0; i < n; ++i) image[i] += hash(i, 2) % half;
  return {striding(n), arguments(Words(2UL * half), std::move(image), n)};
}

Application lbm(uint32_t nx) {
  const uint32_t ny = (nx / 2) + 7;
  return {covering({nx, ny}, {64, 4}),
          arguments(unwritten_floats(9 * nx * ny), uniform(9 * nx * ny, 1, 0.08F, 0.12F), flags(nx * ny, 2, 50), 1.2F,
                    nx, ny),
          {.tolerance = {1e-5}}};
}

Application sad(uint32_t across) {
  const uint32_t down = across * 9 / 16;
  const uint32_t width = (8 * across) + 16;
  const uint32_t size = width * ((8 * down) + 16);
  return {{{across, down}, {16, 16}},
          arguments(unwritten_words(across * down * 256), converted<Bytes>(below(size, 1, 256)),
                    converted<Bytes>(below(size, 2, 256)), width)};
}

Application gesummv(uint32_t n) {
  return {covering(n),
          arguments(unwritten_floats(n), unwritten_floats(n), uniform(n * n, 1, -1, 1), uniform(n * n, 2, -1, 1),
                    uniform(n, 3, -1, 1), 1.5F, 1.2F, n),
          {.outputs = 2, .tolerance = {1e-3}}};
}

Application gemm(uint32_t n) {
  return {covering({n, n}, {32, 8}),
          arguments(uniform(n * n, 1, -1, 1), uniform(n * n, 2, -1, 1), uniform(n * n, 3, -1, 1), 1.5F, 0.5F, n),
          {.tolerance = {1e-3}}};
}

Application syrk(uint32_t n) {
  const uint32_t m = n - 30;
  return {covering({n, n}, {32, 8}),
          arguments(uniform(n * n, 1, -1, 1), uniform(n * m, 2, -1, 1), 1.5F, 0.5F, n, m),
          {.tolerance = {1e-3}}};
}

Application fdtd_2d(uint32_t ny) {
  const uint32_t nx = ny - 21;
  return {covering({ny, nx}, {32, 8}),
          arguments(uniform(nx * ny, 1, -1, 1), uniform(nx * ny, 2, -1, 1), uniform(nx * ny, 3, -1, 1), nx, ny),
          {.tolerance = {1e-5}}};
}

Application bicg(uint32_t cols) {
  const uint32_t rows = cols - 100;
  return {covering(cols),
          arguments(unwritten_floats(cols), uniform(rows * cols, 1, -1, 1), uniform(rows, 2, -1, 1), rows, cols),
          {.tolerance = {1e-3}}};
}

Application correlation(uint32_t cols) {
  const uint32_t rows = cols - 100;
  return {covering(cols),
          arguments(unwritten_floats(cols), unwritten_floats(cols), uniform(rows * cols, 1, 0, 1), rows, cols),
          {.outputs = 2, .tolerance = {1e-4}}};
}

// Each box is cut in two along x or y in turn. The halves overlap, so a point may lie in several leaves.
Application bvh(uint32_t n) {
  const uint32_t nodes = (n / 2) | 1;
  Floats boxes(4UL * nodes);
  Words children(2UL * nodes);
  boxes[2] = boxes[3] = 1;
  for (std::size_t node = 1; node < nodes; ++node) {
    const std::size_t parent = (node - 1) / 2;
    children[node - 1] = static_cast<uint32_t>(node);
    float* box = &boxes[4 * node];
    std::copy_n(&boxes[4 * parent], 4, box);
    const std::size_t axis = std::bit_width(parent + 1) % 2;
    const float cut = 0.47F * (box[axis + 2] - box[axis]);
    node % 2 == 0 ? box[axis] += cut : box[axis + 2] -= cut;
  }
  return {covering(n, 128),
          arguments(unwritten_words(n), uniform(2 * n, 1, 0, 1), std::move(boxes), std::move(children), n)};
}

Application sepia(uint32_t width) {
  const uint32_t height = width * 9 / 16;
  return {covering({width, height}, {16, 16}),
          arguments(Bytes(3UL * width * height), converted<Bytes>(below(3 * width * height, 1, 256)), width, height),
          {.tolerance = {1}}};
}

Application bilateral(uint32_t width) {
  const uint32_t height = width * 3 / 4;
  return {covering({width, height}, {16, 16}),
          arguments(unwritten_floats(width * height), uniform(width * height, 1, 0, 1), width, height, 3U),
          {.tolerance = {1e-5}}};
}

Application nbody_flat(uint32_t n) {
  return {
      covering(n), arguments(unwritten_floats(3 * n), uniform(4 * n, 1, 0, 1), 0.01F, n), {.tolerance = {0.05, 1e-4}}};
}

Application divergence(uint32_t n) {
  return {striding(n),
          arguments(Doubles(1), converted<Doubles>(below(n, 1, 9999), 1), converted<Doubles>(below(n, 2, 9999), 1), n),
          {.tolerance = {0, 1e-10}}};
}

// An atom's neighbours are near it in the array, as they are after sorting by cell.
Application lennard_jones(uint32_t n) {
  constexpr uint32_t kNeighbours = 60;
  Words neighbours = below(n * kNeighbours, 2, 500);
  for (uint32_t i = 0; i < neighbours.size(); ++i) neighbours[i] = (i + neighbours[i]) % n;
  return {covering(n, 128),
          arguments(unwritten_floats(3 * n), uniform(4 * n, 1, 0, 6), std::move(neighbours), 16.F, kNeighbours, n),
          {.tolerance = {2e-4}}};
}

Application encoder(uint32_t length) {
  constexpr uint32_t kBatch = 6;
  constexpr uint32_t kChannels = 768;
  const uint32_t words = 5 * length;
  return {covering(kBatch * length * kChannels),
          arguments(unwritten_floats(kBatch * length * kChannels), below(kBatch * length, 1, words),
                    uniform(words * kChannels, 2, -1, 1), uniform(length * kChannels, 3, -1, 1), kBatch, length,
                    kChannels)};
}

Application layer_norm_rows(uint32_t rows) {
  constexpr uint32_t kChannels = 384;
  return {covering(rows, 128),
          arguments(unwritten_floats(rows * kChannels), uniform(rows * kChannels, 1, -2, 3),
                    uniform(kChannels, 2, 0.5F, 1.5F), uniform(kChannels, 3, -1, 1), rows, kChannels),
          {.tolerance = {1e-4}}};
}

// The grid is sized for planes of 32 units.
Application softmax_planes(uint32_t rows) {
  constexpr uint32_t kWidth = 1000;
  return {covering(rows * 32, 128),
          arguments(unwritten_floats(rows * kWidth), uniform(rows * kWidth, 1, -8, 8), rows, kWidth),
          {.tolerance = {0, 1e-4}}};
}

Application rms_norm(uint32_t rows) {
  constexpr uint32_t kWidth = 1600;
  return {covering(rows * 256),
          arguments(unwritten_floats(rows * kWidth), uniform(rows * kWidth, 1, -2, 2), uniform(kWidth, 2, 0.5F, 1.5F),
                    kWidth),
          {.tolerance = {1e-4}}};
}

Application matvec_int8(uint32_t rows) {
  constexpr uint32_t kWords = 600;
  return {covering(rows * 32, 128),
          arguments(unwritten_floats(rows), converted<Integers>(below(rows * kWords, 1, UINT32_MAX)),
                    converted<Integers>(below(kWords, 2, UINT32_MAX)), uniform(rows, 3, 0.001F, 0.002F), rows, kWords)};
}

Application adamw(uint32_t n) {
  return {striding(n),
          arguments(uniform(n, 1, -1, 1), uniform(n, 2, -1, 1), uniform(n, 3, 0.5F, 1), uniform(n, 4, -1, 1), 1e-3F, n),
          {.outputs = 3, .tolerance = {1e-6}}};
}

Application group_by(uint32_t n) {
  const uint32_t groups = std::min(n / 100, 10'000U);
  return {covering(n),
          arguments(Floats(groups), Words(groups), below(n, 1, groups), uniform(n, 2, 0, 100), n),
          {.outputs = 2, .tolerance = {0, 1e-4}}};
}

// The table is half full, and holds half of the keys that are looked up.
Application hash_probe(uint32_t n) {
  const uint32_t slots = (n / 4) + 1;
  const auto key_of = [](uint32_t number) { return hash(number, 5) | 1; };
  Words table_keys(slots);
  for (uint32_t number = 0; number < slots / 2; ++number) {
    uint32_t slot = key_of(number) * 2654435761U % slots;
    while (table_keys[slot] != 0) slot = (slot + 1) % slots;
    table_keys[slot] = key_of(number);
  }
  Words keys = below(n, 1, slots);
  std::ranges::transform(keys, keys.begin(), key_of);
  return {covering(n),
          arguments(unwritten_words(n), std::move(keys), std::move(table_keys), below(slots, 2, 1000), slots, n)};
}

Application filter(uint32_t n) {
  const uint32_t ring = std::bit_ceil(n / 3);
  return {covering(n),
          arguments(Words(ring), Words(1), uniform(n, 1, 0, 1), 0.2F, ring - 1, n),
          {.outputs = 2, .is_ordered = false}};
}

Application revenue(uint32_t n) {
  return {striding(n),
          arguments(Floats(1), below(n, 1, 2555), uniform(n, 2, 0, 0.1F), uniform(n, 3, 1, 50),
                    uniform(n, 4, 900, 9000), n),
          {.tolerance = {0, 1e-5}}};
}

Application lower_bound(uint32_t n) {
  Words sorted = ragged(n / 2, 0, 20);
  Words keys = below(n, 1, sorted.back() + 10);
  return {covering(n), arguments(unwritten_words(n), std::move(keys), std::move(sorted), (n / 2) + 1, n)};
}

Application string_hash(uint32_t n) {
  Words offsets = ragged(n, 3, 25);
  auto text = converted<Bytes>(below(offsets.back(), 1, 26), 'a');
  return {covering(n), arguments(unwritten_words(n), std::move(offsets), std::move(text), n)};
}

struct Entry {
  const char* name;
  Application (*make)(uint32_t size);
  uint32_t small;
  uint32_t large;
};

constexpr auto kApplications = std::to_array<Entry>({
    {"hotspot", hotspot, 300, 2500},
    {"kmeans", kmeans, 5000, 300'000},
    {"pathfinder", pathfinder, 10'000, 500'000},
    {"needleman_wunsch", needleman_wunsch, 300, 20'000},
    {"bfs", bfs, 30'000, 1'500'000},
    {"srad", srad, 302, 2202},
    {"stencil_3d", stencil_3d, 70, 270},
    {"mri_q", mri_q, 1500, 40'000},
    {"cutcp", cutcp, 17, 61},
    {"histo", histo, 150'000, 6'000'000},
    {"lbm", lbm, 180, 1300},
    {"sad", sad, 22, 160},
    {"gesummv", gesummv, 450, 2800},
    {"gemm", gemm, 130, 700},
    {"syrk", syrk, 130, 700},
    {"fdtd_2d", fdtd_2d, 350, 2600},
    {"bicg", bicg, 600, 3900},
    {"correlation", correlation, 600, 3000},
    {"bvh", bvh, 3000, 100'000},
    {"sepia", sepia, 500, 3840},
    {"bilateral", bilateral, 100, 700},
    {"nbody_flat", nbody_flat, 900, 6000},
    {"divergence", divergence, 100'000, 4'000'000},
    {"lennard_jones", lennard_jones, 3000, 100'000},
    {"encoder", encoder, 30, 1000},
    {"layer_norm_rows", layer_norm_rows, 500, 18'000},
    {"softmax_planes", softmax_planes, 150, 6000},
    {"rms_norm", rms_norm, 100, 4500},
    {"matvec_int8", matvec_int8, 600, 22'000},
    {"adamw", adamw, 100'000, 5'000'000},
    {"group_by", group_by, 100'000, 6'000'000},
    {"hash_probe", hash_probe, 30'000, 2'000'000},
    {"filter", filter, 100'000, 6'000'000},
    {"revenue", revenue, 120'000, 6'000'000},
    {"lower_bound", lower_bound, 10'000, 500'000},
    {"string_hash", string_hash, 20'000, 1'000'000},
});

Problem problem_of(const Entry& entry, uint32_t size) {
  Application made = entry.make(size);
  return {entry.name,
          made.launch.cube_count,
          made.launch.cube_dim,
          std::move(made.arguments),
          made.agreement.outputs,
          [name = entry.name, agreement = made.agreement](const Arguments& inputs, const Arguments& outputs) {
            check_against_loops(name, agreement, inputs, outputs);
          }};
}

}  // namespace

std::vector<Workload> application_workloads() {
  std::vector<Workload> workloads;
  for (std::size_t index = 0; index < kApplications.size(); ++index) {
    const Entry& entry = kApplications[index];
    const std::string name = std::string(index % 3 == 2 ? "held_out/" : "applications/") + entry.name;
    workloads.push_back({name + "_small", [&entry] { return problem_of(entry, entry.small); }});
    workloads.push_back({name + "_large", [&entry] { return problem_of(entry, entry.large); }});
  }
  return workloads;
}

}  // namespace kiln::benchmarks
