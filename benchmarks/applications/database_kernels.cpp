// The operators of a database that stores columns. `database.cl` has the same kernels, unit for unit.

#include <kiln/library/cube.hpp>

#include "benchmarks/applications/kernels.hpp"

namespace kiln::benchmarks {
namespace {

// SELECT sum(value), count(*) GROUP BY key
void group_by(Array<f32> sums, Array<u32> counts, Array<const u32> keys, Array<const f32> values, Val<u32> n) {
  Val<u32> i = absolute_pos();
  if_(i < n, [&] {
    atomic_add(sums, keys[i], values[i]);
    atomic_add(counts, keys[i], 1);
  });
}

// Looks each key up in a hash table with linear probing, whose empty slots hold the key 0.
void hash_probe(Array<u32> out, Array<const u32> keys, Array<const u32> table_keys, Array<const u32> table_values,
                Val<u32> slots, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Val<u32> key = keys[i];
  Var<u32> slot = key * 2654435761U % slots;
  Var<u32> found = 0;
  while_([&] { return table_keys[slot] != 0; },
         [&] {
           if_(table_keys[slot] == key, [&] {
             found = table_values[slot];
             break_if(true);
           });
           slot = (slot + 1) % slots;
         });
  out[i] = found;
}

// Lists the rows that pass a test, in any order. The list is a ring, so that it can be launched again and again.
void filter(Array<u32> rows, Array<u32> count, Array<const f32> values, Val<f32> limit, Val<u32> ring_mask,
            Val<u32> n) {
  Val<u32> i = absolute_pos();
  if_(i < n && values[i] < limit, [&] { rows[atomic_add(count, 0, 1) & ring_mask] = i; });
}

// TPC-H's query 6.
void revenue(Array<f32> total, Array<const u32> date, Array<const f32> discount, Array<const f32> quantity,
             Array<const f32> price, Val<u32> n) {
  Var<f32> sum = 0.F;
  for (Val<u32> i : range(absolute_pos(), n, cube_count() * cube_dim())) {
    if_(date[i] >= 365 && date[i] < 730 && discount[i] >= 0.05F && discount[i] <= 0.07F && quantity[i] < 24.F,
        [&] { sum += price[i] * discount[i]; });
  }
  Val<f32> of_cube = library::cube_reduce(sum);
  if_(unit_pos() == 0, [&] { atomic_add(total, 0, of_cube); });
}

// Where each key belongs in a sorted column.
void lower_bound(Array<u32> out, Array<const u32> keys, Array<const u32> sorted, Val<u32> size, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Var<u32> low = 0;
  Var<u32> high = size;
  while_([&] { return low < high; },
         [&] {
           Val<u32> middle = (low + high) / 2;
           if_(sorted[middle] < keys[i], [&] { low = middle + 1; }).else_([&] { high = middle; });
         });
  out[i] = low;
}

// The FNV-1a hash of each string.
void string_hash(Array<u32> out, Array<const u32> offsets, Array<const u8> text, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Var<u32> hash = 2166136261U;
  for (Val<u32> at : range(offsets[i], offsets[i + 1])) hash = (hash ^ cast<u32>(text[at])) * 16777619U;
  out[i] = hash;
}

}  // namespace

Binders database_kernels() {
  return {binder("group_by", group_by), binder("hash_probe", hash_probe),   binder("filter", filter),
          binder("revenue", revenue),   binder("lower_bound", lower_bound), binder("string_hash", string_hash)};
}

}  // namespace kiln::benchmarks
