// Spreads heat over a plate whose rows are split between MPI ranks, and compares it with the same run in one process:
//   mpirun -n 4 kiln_mpi_stencil [DEVICE]
// Each rank opens one device. All share the disk cache, so only a first run compiles.

#include <kiln/kiln.hpp>

#include <mpi.h>

#include <algorithm>
#include <iostream>

namespace {

using namespace kiln;

constexpr int kWidth = 256;
constexpr int kHeight = 250;
constexpr int kSteps = 100;

// Both have a halo row above and below. The plate's edges stay cold.
void diffuse(Array<f32> next, Array<const f32> now, Val<u32> rows) {
  const Val<u32> x = absolute_pos_x();
  return_if(x == 0 || x >= kWidth - 1 || absolute_pos_y() >= rows);
  const Val<u32> at = (absolute_pos_y() + 1) * kWidth + x;
  next[at] = 0.2F * (now[at] + now[at - 1] + now[at + 1] + now[at - kWidth] + now[at + kWidth]);
}

// Strict, so that ranks agree to the bit whatever their devices.
constexpr Kernel kDiffuse{"diffuse", diffuse, {.math = Math::strict}};

int first_row(int rank, int ranks) { return kHeight * rank / ranks; }

std::vector<f32> simulate(const Client& client, MPI_Comm group) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(group, &rank);
  MPI_Comm_size(group, &ranks);
  const int first = first_row(rank, ranks);
  const int rows = first_row(rank + 1, ranks) - first;
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

  std::vector<f32> start((rows + 2) * kWidth);
  for (int row = 0; row < rows; ++row) {
    for (int x = 1; x < kWidth - 1; ++x)
      start[((row + 1) * kWidth) + x] = static_cast<f32>((x * 7 + (first + row) * 13) % 101);
  }
  Buffer<f32> now = client.upload(start);
  Buffer<f32> next = client.zeros<f32>(start.size());

  std::vector<f32> halo(kWidth);
  const auto pass = [&](int own_row, int to, int halo_row, int from) {
    client.download(now.slice(own_row * kWidth, (own_row + 1) * kWidth), halo);
    MPI_Sendrecv_replace(halo.data(), kWidth, MPI_FLOAT, to, 0, from, 0, group, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL) client.copy(halo, now.slice(halo_row * kWidth, (halo_row + 1) * kWidth));
  };
  for (int step = 0; step < kSteps; ++step) {
    pass(1, above, rows + 1, below);
    pass(rows, below, 0, above);
    kDiffuse.launch(client, CubeCount{kWidth / 64, (rows + 3) / 4}, CubeDim{64, 4}, next, now, rows);
    std::swap(now, next);
  }

  std::vector<int> counts;
  std::vector<int> offsets;
  for (int each = 0; each < ranks; ++each) {
    offsets.push_back(first_row(each, ranks) * kWidth);
    counts.push_back((first_row(each + 1, ranks) * kWidth) - offsets.back());
  }
  const std::vector<f32> own = client.download(now.slice(kWidth, (rows + 1) * kWidth));
  std::vector<f32> plate(rank == 0 ? kWidth * kHeight : 0);
  MPI_Gatherv(own.data(), rows * kWidth, MPI_FLOAT, plate.data(), counts.data(), offsets.data(), MPI_FLOAT, 0, group);
  return plate;
}

// The ranks of one machine take its devices of that kind in turn.
Client open_own_device(const std::string& kind) {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const auto count =
      std::ranges::count_if(devices(), [&](const DeviceStatus& each) { return each.name.starts_with(kind); });
  return Client::open(kind + ":" + std::to_string(count > 0 ? local_rank % count : 0));
}

bool run(const std::string& kind) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > kHeight) throw std::invalid_argument("there are more ranks than rows");
  const Client client = open_own_device(kind);
  const std::vector<f32> together = simulate(client, MPI_COMM_WORLD);
  const u64 own_compiles = client.statistics().compiles;
  u64 compiles = 0;
  MPI_Reduce(&own_compiles, &compiles, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) return true;

  const bool agree = together == simulate(client, MPI_COMM_SELF);
  std::cout << ranks << " ranks " << (agree ? "agree" : "DISAGREE") << " with one process, after " << compiles
            << " compiles\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);  // kiln has threads, which never call MPI.
  bool agree = false;
  try {
    agree = run(argc > 1 ? argv[1] : "cpu");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return agree ? 0 : 1;
}
