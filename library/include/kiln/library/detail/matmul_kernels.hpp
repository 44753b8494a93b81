#pragma once

#include <kiln/library/cube.hpp>
#include <kiln/library/detail/elementwise.hpp>
#include <kiln/library/detail/matmul_plan.hpp>

#include <algorithm>
#include <bit>

namespace kiln::library::detail {

struct MatmulSizes {
  Val<u32> cube_rows;
  Val<u32> cube_columns;
};

// The state of a product whose inner dimension is split over several launches. Each launch but the last adds its
// partial sums to `sums`, which has the output's shape.
template <class W>
struct SplitSum {
  Val<u32> begin;
  Comptime<bool> is_last;
  Array<W> sums;
};

// The range along k that one launch sums over.
template <class W>
struct Terms {
  Val<u32> end;
  std::optional<SplitSum<W>> split;

  [[nodiscard]] Val<u32> begin() const { return split ? split->begin : Val<u32>(0); }

  // Takes this launch's partial sum for one element. The last launch calls `store` with the complete sum.
  template <class Store>
  void finish(const Extents& extents, Val<u32> x, Val<u32> y, Val<u32> z, Val<W> sum, const Store& store) const {
    if (!split) return store(sum);
    const Val<u32> index = (((z * extents.height) + y) * extents.width) + x;
    if (*split->is_last) return store(split->sums[index] + sum);
    split->sums[index] += sum;
  }
};

// A range along one dimension of a matrix: `size` elements from `first`. Positions from `end` on read as zero. `room`
// is a host upper bound on `size`.
struct Stretch {
  Val<u32> first;
  Val<u32> size;
  Val<u32> end;
  u32 room;
};

// Loads a rectangle of a matrix with all the cube's units, and passes each element to `write(x, y, value)`.
// Neighbouring units read neighbouring addresses, so that the loads coalesce.
template <class T, class Write>
void stage(const Sheet<const Line<T>>& from, const Stretch& xs, const Stretch& ys, bool runs_along_x, u32 units,
           const Write& write) {
  const Stretch& along = runs_along_x ? xs : ys;
  const Stretch& across = runs_along_x ? ys : xs;
  const u32 line = from.data.line_size();
  const u32 lanes = std::min(units, std::bit_ceil(along.room / line));
  const u32 groups = units / lanes;
  const auto copy = [&](Val<u32> i, Val<u32> j) {
    const Val<u32> x = runs_along_x ? i : j;
    const Val<u32> y = runs_along_x ? j : i;
    const Val<Line<T>> values =
        if_else((xs.first + x < xs.end) & (ys.first + y < ys.end), [&] { return from(xs.first + x, ys.first + y); },
                [&] { return line_filled_with(T{}, line); });
    for (u32 lane = 0; lane < line; ++lane)
      write(runs_along_x ? x + lane : x, runs_along_x ? y : y + lane, values[lane]);
  };
  const auto count = [](const Stretch& stretch, u32 step) {
    constexpr u32 kMostUnrolled = 8;
    const auto steps = range(0, stretch.size, step);
    return steps.unroll(stretch.room <= kMostUnrolled * step ? parts_in(stretch.room, step) : 1);
  };
  for (const Val<u32> rows_done : count(across, groups)) {
    for (const Val<u32> done : count(along, lanes * line)) {
      const Val<u32> i = done + ((unit_pos() % lanes) * line);
      const Val<u32> j = rows_done + (unit_pos() / lanes);
      const bool may_pass = along.room % (lanes * line) != 0 || across.room % groups != 0;
      if_(((i < along.room) & (j < across.room)) | !may_pass, [&] { copy(i, j); });
    }
  }
}

// The cube's part of the product, and the parts of a and b that it needs.
template <class T>
class CubeProduct {
 public:
  CubeProduct(const MatmulShape& shape, const Extents& extents, const MatmulSizes& sizes, const Terms<Wide<T>>& terms,
              const Sheet<const Line<T>>& a, const Sheet<const Line<T>>& b)
      : rows(stretch(cube_pos_y(), sizes.cube_rows, extents.height, shape.tile.block_rows(), shape.tile.blocks_down)),
        columns(stretch(cube_pos_x(), sizes.cube_columns, extents.width, shape.tile.block_columns(),
                        shape.tile.blocks_across)),
        shape_(shape),
        begin_(terms.begin()),
        end_(terms.end),
        a_(a),
        b_(b) {}

  // For each step along k, fills shared memory through `write_a(k, row, value)` and `write_b(column, k, value)`, and
  // then calls `multiply(depth)` between two barriers.
  template <class WriteA, class WriteB, class Multiply>
  void for_each_step(const WriteA& write_a, const WriteB& write_b, const Multiply& multiply) const {
    const u32 depth = shape_.tile.depth;
    const bool has_blocks = shape_.tile.blocks_down > 1;
    for (const Val<u32> first : range(begin_, end_, depth)) {
      // A CPU's tiles are deep, so it pays to shorten the last step. Other tiles pad it with zeros, which keeps the
      // loop's length constant.
      const Stretch ks{first, has_blocks ? kiln::min(end_ - first, depth) : Val<u32>(depth), end_, depth};
      stage(a_, ks, rows, shape_.a_runs_along_x, shape_.units, write_a);
      stage(b_, columns, ks, shape_.b_runs_along_x, shape_.units, write_b);
      sync_cube();
      multiply(ks.size);
      sync_cube();
    }
  }

  // Calls `finish(x, y, sum)` for a position in the cube's tile, unless it lies outside the output.
  template <class Sum, class Finish>
  void finish_at(Val<u32> row, Val<u32> column, const Sum& sum, const Finish& finish) const {
    const Val<u32> y = rows.first + row;
    const Val<u32> x = columns.first + column;
    if_((y < rows.end) & (x < columns.end), [&] { finish(x, y, sum); });
  }

  Stretch rows;
  Stretch columns;

 private:
  static Stretch stretch(Val<u32> cube, Val<u32> size, Val<u32> end, u32 block, u32 blocks) {
    if (blocks == 1) return {cube * block, block, end, block};
    const Val<u32> first = cube * size;
    return {first, parts_in(kiln::min(size, end - first), block) * block, end, block * blocks};
  }

  MatmulShape shape_;
  Val<u32> begin_;
  Val<u32> end_;
  Sheet<const Line<T>> a_;
  Sheet<const Line<T>> b_;
};

// Multiplies without cooperative matrices. Each unit accumulates `tile.rows` by `tile.columns` sums in registers.
template <class T, class Finish>
void multiply_in_units(const MatmulTile& tile, const CubeProduct<T>& product, const Finish& finish) {
  using W = Wide<T>;
  const u32 block_size = tile.rows * tile.columns;
  const Shared<W> a(product.rows.room * tile.depth);
  const Shared<W> b(product.columns.room * tile.depth);
  const Local<W> parked(tile.blocks_down * tile.blocks_across * block_size);
  const auto a_at = [&](Val<u32> k, Val<u32> row) { return a[(row * tile.depth) + k]; };
  const auto b_at = [&](Val<u32> block, Val<u32> column, Val<u32> k) {
    return b[(((block * tile.depth) + k) * tile.block_columns()) + column];
  };
  const auto own_row = [&](Val<u32> block, u32 row) {
    return (block * tile.block_rows()) + (row * tile.workers_down) + (unit_pos() / tile.workers_across);
  };
  const auto own_column = [&](u32 column) {
    return (column * tile.workers_across) + (unit_pos() % tile.workers_across);
  };
  const auto repeat = [](u32 most, Val<u32> count, const auto& body) {
    if (most == 1) return body(0);
    for (const Val<u32> block : range(count)) body(block);
  };
  const auto for_each_block = [&](const auto& body) {
    repeat(tile.blocks_down, product.rows.size / tile.block_rows(), [&](Val<u32> down) {
      repeat(tile.blocks_across, product.columns.size / tile.block_columns(),
             [&](Val<u32> across) { body(down, across, ((down * tile.blocks_across) + across) * block_size); });
    });
  };

  const auto write_a = [&](Val<u32> k, Val<u32> row, Val<T> value) { a_at(k, row) = cast<W>(value); };
  const auto write_b = [&](Val<u32> column, Val<u32> k, Val<T> value) {
    b_at(column / tile.block_columns(), column % tile.block_columns(), k) = cast<W>(value);
  };
  product.for_each_step(write_a, write_b, [&](Val<u32> depth) {
    for_each_block([&](Val<u32> down, Val<u32> across, Val<u32> first_sum) {
      std::vector<Var<W>> sums;
      sums.reserve(block_size);
      // With several blocks, each step's sum starts from zero and is added to the total afterwards. That rounds far
      // less, and costs nothing because the totals are then kept in memory anyway.
      const bool is_apart = tile.blocks_down > 1;
      for (u32 index = 0; index < block_size; ++index)
        sums.emplace_back(is_apart ? Val<W>(0) : Val<W>(parked[first_sum + index]));
      for (const Val<u32> k : range(depth).unroll(4)) {
        std::vector<Val<W>> of_b;
        for (u32 column = 0; column < tile.columns; ++column) of_b.push_back(b_at(across, own_column(column), k));
        for (u32 row = 0; row < tile.rows; ++row) {
          const Val<W> of_a = a_at(k, own_row(down, row));
          for (u32 column = 0; column < tile.columns; ++column)
            sums[(row * tile.columns) + column] += of_a * of_b[column];
        }
      }
      for (u32 index = 0; index < block_size; ++index)
        parked[first_sum + index] = is_apart ? parked[first_sum + index] + sums[index] : Val<W>(sums[index]);
    });
  });

  for_each_block([&](Val<u32> down, Val<u32> across, Val<u32> first_sum) {
    for (u32 index = 0; index < block_size; ++index) {
      product.finish_at(own_row(down, index / tile.columns),
                        (across * tile.block_columns()) + own_column(index % tile.columns),
                        Val<W>(parked[first_sum + index]), finish);
    }
  });
}

// Multiplies with cooperative matrices. Each plane accumulates `tile.rows` by `tile.columns` fragments.
template <class T, class Finish>
void multiply_in_planes(const MatmulTile& tile, const CubeProduct<T>& product, const Finish& finish) {
  constexpr u32 kPadding = 8;  // Puts a fragment's rows in different banks.
  constexpr u32 kFragmentSize = kFragment * kFragment;
  const u32 a_pitch = tile.depth + kPadding;
  const u32 b_pitch = tile.block_columns() + kPadding;
  const Shared<T> a(tile.block_rows() * a_pitch);
  const Shared<T> b(tile.depth * b_pitch);
  const auto own_row = [&](u32 row) { return (((plane_pos() / tile.workers_across) * tile.rows) + row) * kFragment; };
  const auto own_column = [&](u32 column) {
    return (((plane_pos() % tile.workers_across) * tile.columns) + column) * kFragment;
  };
  std::vector<PlaneMatrix<f32>> sums;
  for (u32 index = 0; index < tile.rows * tile.columns; ++index)
    sums.emplace_back(MatrixUse::accumulator, kFragment, kFragment);

  const auto write_a = [&](Val<u32> k, Val<u32> row, Val<T> value) { a[(row * a_pitch) + k] = value; };
  const auto write_b = [&](Val<u32> column, Val<u32> k, Val<T> value) { b[(k * b_pitch) + column] = value; };
  product.for_each_step(write_a, write_b, [&](Val<u32> depth) {
    for (const Val<u32> k : range(0, depth, kFragment)) {
      std::vector<PlaneMatrix<T>> of_b;
      for (u32 column = 0; column < tile.columns; ++column) {
        of_b.emplace_back(MatrixUse::b, kFragment, kFragment).load(b, (k * b_pitch) + own_column(column), b_pitch);
      }
      for (u32 row = 0; row < tile.rows; ++row) {
        PlaneMatrix<T> of_a(MatrixUse::a, kFragment, kFragment);
        of_a.load(a, (own_row(row) * a_pitch) + k, a_pitch);
        for (u32 column = 0; column < tile.columns; ++column)
          sums[(row * tile.columns) + column].multiply_add(of_a, of_b[column]);
      }
    }
  });

  // Only the device knows which unit holds which element of a fragment, so the results go through shared memory.
  const Shared<f32> leaving(tile.workers_down * tile.workers_across * kFragmentSize);
  const Val<u32> own_first = plane_pos() * kFragmentSize;
  for (u32 index = 0; index < sums.size(); ++index) {
    sums[index].store(leaving, own_first, kFragment);
    sync_plane();
    for (const Val<u32> done : range(0, kFragmentSize, plane_dim())) {
      const Val<u32> element = done + unit_pos_plane();
      product.finish_at(own_row(index / tile.columns) + (element / kFragment),
                        own_column(index % tile.columns) + (element % kFragment),
                        Val<f32>(leaving[own_first + element]), finish);
    }
    sync_plane();
  }
}

// Returns this unit's share of one element's dot product. If the cube shares the element, each unit sums its terms in
// groups of 256, which limits the rounding error.
template <class T>
Val<Wide<T>> sum_own_terms(const Sheet<const T>& a, const Sheet<const T>& b, Val<u32> x, Val<u32> y,
                           const Terms<Wide<T>>& terms, bool is_shared) {
  using W = Wide<T>;
  const auto sum = [&](const auto& ks) {
    Var<W> total = 0;
    for (const Val<u32> k : ks) total += cast<W>(a(k, y)) * cast<W>(b(x, k));
    return Val<W>(total);
  };
  if (!is_shared) return sum(range(terms.begin(), terms.end));
  const u32 run = 256 * cube_units();
  Var<W> total = 0;
  for (const Val<u32> first : range(terms.begin(), terms.end, run))
    total += sum(range(first + unit_pos(), kiln::min(first + run, terms.end), cube_units()));
  return total;
}

template <class T, class Out, class F, class Parameters>
struct MatmulKernel;

template <class T, class Out, class F, class... Input>
struct MatmulKernel<T, Out, F, Inputs<Input...>> {
  // The kernel for matrices so small that a tile would be nearly empty. Each element of the output is computed by a
  // whole cube if `is_shared`, and otherwise by one unit.
  static void by_elements(Comptime<bool> is_shared, Extents extents, Divisor<u32> columns, Divisor<u32> rows,
                          Terms<Wide<T>> terms, Stack<const T> a, Stack<const T> b, Stack<Out> out,
                          Function<F> epilogue, Input... inputs) {
    const Val<u32> element = *is_shared ? cube_pos() : absolute_pos();
    const Val<u32> x = element % columns;
    const Val<u32> y = element / columns % rows;
    const Val<u32> z = element / columns / rows;
    return_if(z >= extents.depth);
    const Batch batch = extents.batch(z);
    const Val<Wide<T>> own = sum_own_terms(a[batch], b[batch], x, y, terms, *is_shared);
    const Val<Wide<T>> sum = *is_shared ? reduce_units(own, cube_dim(), std::plus<>{}) : own;
    if_((unit_pos() == 0) | !*is_shared, [&] {
      terms.finish(extents, x, y, z, sum, [&](Val<Wide<T>> whole) {
        out[batch](x, y) = cast<Out>(epilogue(whole, element_of(inputs, batch, x, y)...));
      });
    });
  }

  static void by_tiles(Comptime<MatmulShape> shape, Extents extents, MatmulSizes sizes, Terms<Wide<T>> terms,
                       Stack<const Line<T>> a, Stack<const Line<T>> b, Stack<Out> out, Function<F> epilogue,
                       Input... inputs) {
    const Batch batch = extents.batch(cube_pos_z());
    const CubeProduct<T> product(*shape, extents, sizes, terms, a[batch], b[batch]);
    const auto finish = [&, to = out[batch]](Val<u32> x, Val<u32> y, Val<Wide<T>> sum) {
      terms.finish(extents, x, y, cube_pos_z(), sum, [&](Val<Wide<T>> whole) {
        to(x, y) = cast<Out>(epilogue(whole, element_of(inputs, batch, x, y)...));
      });
    };
    if constexpr (std::is_same_v<T, f16> || std::is_same_v<T, bf16>) {
      if (shape->tile.has_matrices) return multiply_in_planes(shape->tile, product, finish);
    }
    multiply_in_units(shape->tile, product, finish);
  }
};

}  // namespace kiln::library::detail
