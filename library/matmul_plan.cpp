#include <kiln/library/detail/matmul_plan.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace kiln::library::detail {
namespace {

constexpr u64 kWidestLineBytes = 16;

u64 rows_of(const Operand& matrix) { return matrix.shape[matrix.shape.size() - 2]; }
u64 columns_of(const Operand& matrix) { return matrix.shape[matrix.shape.size() - 1]; }

// Checks the shapes and overlaps of a product, and returns the inner size k that a and b share.
u64 check_shapes(const Call& call) {
  const Operand& a = call.inputs()[0];
  const Operand& b = call.inputs()[1];
  if (a.shape.size() < 2 || b.shape.size() < 2) call.refuse("a and b need two dimensions or more");
  if (columns_of(a) != rows_of(b)) call.refuse("a must have as many columns as b has rows");
  std::vector<u64> shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const Operand* factor : {&a, &b}) {
    const std::size_t missing = shape.size() - factor->shape.size();
    for (std::size_t dim = 0; dim + 2 < factor->shape.size(); ++dim) {
      u64& size = shape[missing + dim];
      if (size == 1) size = factor->shape[dim];
      if (factor->shape[dim] != 1 && factor->shape[dim] != size) call.refuse("the batches of a and b do not broadcast");
    }
    call.check_apart(*factor);
  }
  shape.end()[-2] = rows_of(a);
  shape.end()[-1] = columns_of(b);
  call.check_output_shape(shape);
  for (const Operand& input : std::span(call.inputs()).subspan(2)) {
    call.check_broadcasts(input);
    call.check_apart_or_same(input);
  }
  return columns_of(a);
}

// Returns the space of `matrix`, with its own last two dimensions as x and y. The batch dimensions always come from the
// output, so that a given z means the same batch in the spaces of out, a and b.
Space space_of(const Call& call, const Operand& matrix) {
  std::vector operands{call.output()};
  operands.insert(operands.end(), call.inputs().begin(), call.inputs().end());
  Dims dims = dims_of(call.output().shape, operands);
  Dim x = take(dims, dims.size() - 1, operands.size());
  Dim y = take(dims, dims.size() - 1, operands.size());
  x.size = columns_of(matrix);
  y.size = rows_of(matrix);
  return {std::move(x), std::move(y), std::move(dims)};
}

bool runs_along_x(const Space& space, std::size_t operand) {
  // A stride of 0 wraps, and counts as the largest.
  return space.x().strides[operand] - 1 <= space.y().strides[operand] - 1;
}

bool accelerates(const DeviceProperties& device, ir::Scalar input) {
  return std::ranges::any_of(device.matrix_shapes, [&](const MatrixShape& shape) {
    return shape.input == input && input != ir::Scalar::f32 && shape.accumulator == ir::Scalar::f32 &&
           kFragment % shape.m == 0 && kFragment % shape.n == 0 && kFragment % shape.k == 0;
  });
}

// The main tiles are sized so that six rows of sums, one row of b and one element of a fit in the vector registers, of
// which AVX-512 has 32 and other CPUs are taken to have 16.
std::vector<MatmulTile> cpu_tiles(u32 plane, u64 sum_bytes) {
  const u32 columns = (plane >= 16 ? 4 : 2) / (sum_bytes > 4 ? 2 : 1);
  const auto tile = [&](u32 depth, u32 blocks_down, u32 width) {
    return MatmulTile{1, plane, 6, columns, depth, blocks_down, std::max(width / (plane * columns), 1U)};
  };
  return {tile(128, 43, 256), tile(256, 22, 256), tile(64, 11, 64), {1, plane, 8, 1, 64, 2, 1}};
}

std::vector<MatmulTile> gpu_tiles() {
  return {{16, 16, 8, 8, 16}, {16, 16, 4, 8, 16}, {16, 16, 4, 4, 16}, {8, 8, 4, 4, 16}, {8, 8, 2, 2, 16}};
}

std::vector<MatmulTile> matrix_tiles() {
  const auto tile = [](u32 down, u32 across, u32 rows, u32 columns, u32 depth) {
    return MatmulTile{down, across, rows, columns, depth, 1, 1, true};
  };
  return {tile(2, 2, 4, 4, 32), tile(2, 2, 2, 4, 32), tile(2, 2, 2, 2, 32), tile(1, 1, 1, 1, 16)};
}

// Returns the size of each of `parts` equal parts, rounded up to whole blocks, so that no cube is left with a sliver.
u64 balanced(u64 size, u64 parts, u64 block) { return parts_in(parts_in(size, parts), block) * block; }

}  // namespace

std::string MatmulTile::name() const {
  return fmt::format("{}x{} {} of {}x{}, {}x{} blocks, {} deep", workers_down, workers_across,
                     has_matrices ? "planes" : "units", rows, columns, blocks_down, blocks_across, depth);
}

MatmulPlan::MatmulPlan(const Client& client, const Call& call, ir::Scalar input, u64 sum_bytes)
    : inner(check_shapes(call)),
      out(space_of(call, call.output())),
      a(space_of(call, call.inputs()[0])),
      b(space_of(call, call.inputs()[1])),
      machine_(client),
      input_(input),
      sum_bytes_(sum_bytes),
      has_matrices_(accelerates(client.properties(), input)) {}

// With cooperative matrices this is an upper bound, which leaves room for padding and for staging the results.
u64 MatmulPlan::shared_bytes(const MatmulTile& tile) const {
  const u64 sides = (tile.block_rows() * tile.blocks_down) + (tile.block_columns() * tile.blocks_across);
  return sides * tile.depth * sum_bytes_;
}

// Estimates a tile's cost as the multiply-adds of the busiest compute unit. A load from a buffer counts as several.
double MatmulPlan::estimate(const MatmulTile& tile) const {
  constexpr double kSumsPerLoad = 16;
  const Launch geometry = launch(tile);
  const u64 cubes = u64{geometry.count.x} * geometry.count.y * geometry.count.z;
  const u64 sums = geometry.cube_rows * geometry.cube_columns;
  const u64 cleared = u64{tile.block_rows()} * tile.blocks_down * tile.block_columns() * tile.blocks_across;
  const double from_shared = 1 + (1.0 / tile.rows) + (1.0 / tile.columns);
  const double per_step = (static_cast<double>(sums) * from_shared) +
                          (kSumsPerLoad * static_cast<double>(geometry.cube_rows + geometry.cube_columns));
  return static_cast<double>(parts_in(cubes, machine_.compute_units)) *
         ((per_step * static_cast<double>(inner)) + static_cast<double>(4 * cleared));
}

std::optional<MatmulPlan::ElementLaunch> MatmulPlan::by_elements() const {
  constexpr u64 kMostInSheet = 9;
  constexpr u64 kMostOwnTerms = 64;
  const u64 sheet = out.x().size * out.y().size;
  if (sheet > kMostInSheet) return {};
  const u64 elements = sheet * out.depth();
  if (inner <= kMostOwnTerms) return ElementLaunch{{{parts_in(elements, machine_.cube)}, {machine_.cube}}, false};
  const u32 units = machine_.is_cpu || inner <= kMostOwnTerms * machine_.plane ? machine_.plane : machine_.cube;
  return ElementLaunch{{{elements}, {units}}, true};
}

std::vector<MatmulTile> MatmulPlan::tiles() const {
  std::vector tiles = has_matrices_     ? matrix_tiles()
                      : machine_.is_cpu ? cpu_tiles(machine_.plane, sum_bytes_)
                                        : gpu_tiles();
  std::erase_if(tiles, [&](const MatmulTile& tile) {
    return tile.units(machine_.plane) > machine_.cube || shared_bytes(tile) > machine_.shared_bytes;
  });
  std::ranges::stable_sort(tiles, {}, [&](const MatmulTile& tile) { return estimate(tile); });
  return tiles;
}

MatmulPlan::Launch MatmulPlan::launch(const MatmulTile& tile) const {
  const u64 rows = out.y().size;
  const u64 columns = out.x().size;
  u64 down = parts_in(rows, u64{tile.block_rows()} * tile.blocks_down);
  const u64 across = parts_in(columns, u64{tile.block_columns()} * tile.blocks_across);
  // When there are few cubes, the rows are split further so that every compute unit gets the same number of cubes.
  const auto is_uneven = [&] {
    const u64 cubes = down * across * out.depth();
    return cubes < u64{8} * machine_.compute_units && cubes % machine_.compute_units != 0;
  };
  while (is_uneven() && rows / (down + 1) >= u64{4} * tile.block_rows()) ++down;
  const u64 cube_rows = balanced(rows, down, tile.block_rows());
  const u64 cube_columns = balanced(columns, across, tile.block_columns());
  return {{tile, tile.units(machine_.plane), runs_along_x(a, 1), runs_along_x(b, 2)},
          {parts_in(columns, cube_columns), parts_in(rows, cube_rows), out.depth()},
          cube_rows,
          cube_columns};
}

u64 MatmulPlan::terms_per_launch(u32 units) const {
  // An f32 sum that takes its terms one by one stops growing after 2^24 of them, and is inaccurate long before that. A
  // CPU can take more terms, because it sums each step of at least 64 terms separately.
  const u64 accurate = (u64{1} << 17) * (machine_.is_cpu ? 64 : 1);
  // Each term costs a unit fewer than two loop iterations, including its share of the loads. Rounding down to a power
  // of two gives a whole number of steps along k.
  return std::bit_floor(std::min(accurate, machine_.loop_trips / 2) * units);
}

std::string MatmulPlan::tuning_key() const {
  return fmt::format("matmul of {}: {} times {}x{}x{}, a along {}, b along {}", to_string(ir::Type{input_}),
                     std::bit_ceil(out.depth()), std::bit_ceil(out.y().size), std::bit_ceil(out.x().size),
                     std::bit_ceil(inner), runs_along_x(a, 1) ? "rows" : "columns",
                     runs_along_x(b, 2) ? "rows" : "columns");
}

u32 MatmulPlan::line_size(std::size_t factor) const {
  if (machine_.is_cpu || inner == 0) return 1;
  const Space& space = factor == 0 ? a : b;
  const u64 size_along = runs_along_x(space, factor + 1) ? space.x().size : space.y().size;
  return space.line_size(factor + 1, size_along, static_cast<u32>(kWidestLineBytes / ir::Type{input_}.scalar_bytes()));
}

}  // namespace kiln::library::detail
