// Two fluids of soft discs that dislike each other start mixed, and part into drops. Each step sorts the discs by the
// cell of a grid, so that a disc meets only those of the nine cells around it.
//
//   kiln_particles [PICTURE.ppm [STEPS [CELLS_ALONG_A_SIDE]]]

#include <kiln/library.hpp>

#include <charconv>
#include <cmath>
#include <fstream>
#include <iostream>

using namespace kiln;

namespace {

// A cell's side is the forces' reach, and the unit of length. The box wraps round.
constexpr u32 kDiscsPerCell = 5;
constexpr u32 kPixelsPerCell = 12;
constexpr f32 kTimeStep = 0.02F;
constexpr f32 kFriction = 0.3F;
constexpr f32 kPushOfLike = 15;
constexpr f32 kPushOfUnlike = 45;
constexpr u64 kSeed = 2011;

struct Discs {
  Array<f32> x, y, speed_x, speed_y;
  Array<u32> fluid;
};

struct HostDiscs {
  Buffer<f32> x, y, speed_x, speed_y;
  Buffer<u32> fluid;
};

// The discs of cell c are those from starts[c] to starts[c + 1].
struct Grid {
  Array<const u32> starts;
  Val<u32> side;

  // Calls `visit(disc, dx, dy)` for the discs near a point, with the way from each to the point.
  template <class Visit>
  void for_each_near(const Discs& discs, Val<f32> x, Val<f32> y, const Visit& visit) const {
    const Val<f32> length = cast<f32>(side);
    const auto shortest = [&](Val<f32> way) { return way - (length * round(way / length)); };
    for (const Val<u32> neighbour : range(9)) {
      const Val<u32> row = (cast<u32>(y) + side - 1 + (neighbour / 3)) % side;
      const Val<u32> cell = (row * side) + ((cast<u32>(x) + side - 1 + (neighbour % 3)) % side);
      for (const Val<u32> disc : range(starts[cell], starts[cell + 1])) {
        visit(disc, shortest(x - discs.x[disc]), shortest(y - discs.y[disc]));
      }
    }
  }
};

void scatter(Discs discs, Val<f32> length) {
  const Val<u32> i = absolute_pos();
  const auto [x, y, choice, unused] = library::random_uniform(kSeed, i);
  discs.x[i] = x * length;
  discs.y[i] = y * length;
  discs.speed_x[i] = discs.speed_y[i] = 0;
  discs.fluid[i] = cast<u32>(choice < 0.4F);
}

void find_cells(Discs discs, Val<u32> side, Array<u32> cells, Array<u32> order, Array<u32> counts) {
  const Val<u32> i = absolute_pos();
  return_if(i >= cells.len());
  const Val<u32> cell = (cast<u32>(discs.y[i]) % side * side) + (cast<u32>(discs.x[i]) % side);
  cells[i] = cell;
  order[i] = i;
  atomic_add(counts, cell, 1);
}

void gather(Discs from, Array<const u32> order, Discs to) {
  const Val<u32> i = absolute_pos();
  to.x[i] = from.x[order[i]];
  to.y[i] = from.y[order[i]];
  to.speed_x[i] = from.speed_x[order[i]];
  to.speed_y[i] = from.speed_y[order[i]];
  to.fluid[i] = from.fluid[order[i]];
}

// Friction and random kicks hold the temperature at 1.
void advance(Discs from, Grid grid, Val<u32> step, Discs to) {
  const Val<u32> i = absolute_pos();
  return_if(i >= from.x.len());
  const library::Four<f32> kick = library::random_normal(kSeed, i, step + 1);
  const f32 kick_size = std::sqrt(2 * kFriction / kTimeStep);
  Var<f32> force_x = (kick_size * kick[0]) - (kFriction * from.speed_x[i]);
  Var<f32> force_y = (kick_size * kick[1]) - (kFriction * from.speed_y[i]);
  const Val<u32> fluid = from.fluid[i];
  grid.for_each_near(from, from.x[i], from.y[i], [&](Val<u32> other, Val<f32> dx, Val<f32> dy) {
    const Val<f32> push = select(from.fluid[other] == fluid, kPushOfLike, kPushOfUnlike);
    const Val<f32> strength = push * max(rsqrt(max((dx * dx) + (dy * dy), 1e-12F)) - 1, 0);
    force_x += strength * dx;
    force_y += strength * dy;
  });
  const Val<f32> length = cast<f32>(grid.side);
  const auto wrapped = [&](Val<f32> place) { return place - (length * floor(place / length)); };
  to.x[i] = wrapped(from.x[i] + (kTimeStep * (to.speed_x[i] = from.speed_x[i] + (kTimeStep * force_x))));
  to.y[i] = wrapped(from.y[i] + (kTimeStep * (to.speed_y[i] = from.speed_y[i] + (kTimeStep * force_y))));
  to.fluid[i] = fluid;
}

// How much of what is near each disc is of its own fluid.
void find_likeness(Discs discs, Grid grid, Array<f32> shares) {
  const Val<u32> i = absolute_pos();
  return_if(i >= shares.len());
  Var<f32> like = 0;
  Var<f32> all = 0;
  grid.for_each_near(discs, discs.x[i], discs.y[i], [&](Val<u32> other, Val<f32> dx, Val<f32> dy) {
    const Val<f32> is_near = cast<f32>((dx * dx) + (dy * dy) < 1);
    all += is_near;
    like += is_near * cast<f32>(discs.fluid[other] == discs.fluid[i]);
  });
  shares[i] = like / all;
}

void paint(Discs discs, Grid grid, Array<u8> pixels) {
  const ConstantTable<f32> colours{40, 110, 220, 255, 170, 50};
  const auto place = [](Val<u32> pixel) { return (cast<f32>(pixel) + 0.5F) / kPixelsPerCell; };
  std::array<Var<f32>, 3> light;
  grid.for_each_near(discs, place(absolute_pos_x()), place(absolute_pos_y()),
                     [&](Val<u32> disc, Val<f32> dx, Val<f32> dy) {
                       const Val<f32> glow = exp(-16 * ((dx * dx) + (dy * dy)));
                       for (u32 channel = 0; channel < 3; ++channel)
                         light[channel] += glow * colours[(3 * discs.fluid[disc]) + channel];
                     });
  for (u32 channel = 0; channel < 3; ++channel)
    pixels[(3 * absolute_pos()) + channel] = cast<u8>(0.8F * light[channel]);
}

class Simulation {
 public:
  Simulation(const Client& client, u32 side) : client_(client), side_(side), size_(side * side * kDiscsPerCell) {
    launch(Kernel{"scatter", scatter}, unsorted_, static_cast<f32>(side_));
    sort_into_cells();
  }

  void step(u32 number) {
    launch(Kernel{"advance", advance}, discs_, grid(), number, unsorted_);
    sort_into_cells();
  }

  [[nodiscard]] f32 likeness() const {
    const Buffer<f32> shares = client_.empty<f32>(size_);
    launch(Kernel{"find_likeness", find_likeness}, discs_, grid(), shares);
    return library::sum(client_, shares) / static_cast<f32>(size_);
  }

  [[nodiscard]] f32 temperature() const {
    const Buffer<f32> energies = client_.empty<f32>(size_);
    const auto energy = [](Val<f32> x, Val<f32> y) { return ((x * x) + (y * y)) / 2; };
    library::map(client_, energies, energy, discs_.speed_x, discs_.speed_y);
    return library::sum(client_, energies) / static_cast<f32>(size_);
  }

  void write_picture(const std::string& path) const {
    const u32 width = side_ * kPixelsPerCell;
    const Buffer<u8> pixels = client_.empty<u8>(3 * width * width);
    Kernel{"paint", paint}.launch(client_, {side_, side_}, {kPixelsPerCell, kPixelsPerCell}, discs_, grid(), pixels);
    const std::vector<u8> bytes = client_.download(pixels);
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << width << ' ' << width << "\n255\n" << std::string(bytes.begin(), bytes.end()) << std::flush;
    if (!file) throw Error("cannot write " + path);
  }

 private:
  template <class Signature, class... Argument>
  void launch(const Kernel<Signature>& kernel, const Argument&... arguments) const {
    kernel.launch(client_, CubeCount::covering(size_, 64), CubeDim{64}, arguments...);
  }

  [[nodiscard]] ArgumentFor<Grid> grid() const { return {starts_, side_}; }

  [[nodiscard]] HostDiscs make_discs() const {
    const auto column = [&] { return client_.empty<f32>(size_); };
    return {column(), column(), column(), column(), client_.empty<u32>(size_)};
  }

  void sort_into_cells() {
    const Buffer<u32> cells = client_.empty<u32>(size_);
    const Buffer<u32> order = client_.empty<u32>(size_);
    starts_ = client_.zeros<u32>((side_ * side_) + 1);
    launch(Kernel{"find_cells", find_cells}, unsorted_, side_, cells, order, starts_);
    library::exclusive_scan(client_, starts_, starts_);
    library::sort(client_, cells, order);
    launch(Kernel{"gather", gather}, unsorted_, order, discs_);
  }

  Client client_;
  u32 side_;
  u32 size_;
  HostDiscs discs_ = make_discs();  // By their cells.
  HostDiscs unsorted_ = make_discs();
  Buffer<u32> starts_;
};

u32 number_in(std::string_view text, u32 least, u32 most) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < least || number > most) {
    throw Error('"' + std::string(text) + "\" is not a number from " + std::to_string(least) + " to " +
                std::to_string(most));
  }
  return number;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "particles.ppm";
  const u32 steps = argc > 2 ? number_in(argv[2], 0, 1'000'000) : 1500;
  Simulation simulation(Client::open(), argc > 3 ? number_in(argv[3], 3, 1024) : 64);
  const f32 at_first = simulation.likeness();
  for (u32 step = 0; step < steps; ++step) simulation.step(step);
  simulation.write_picture(path);
  std::cout << "Like neighbours went from " << std::lround(100 * at_first) << "% to "
            << std::lround(100 * simulation.likeness()) << "%, and the temperature is " << simulation.temperature()
            << ". The picture is " << path << ".\n";
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
