#include "tests/conformance/support/probe.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

constexpr u32 kMaxProbeRows = 128;
constexpr u64 kUnprobed = 0xa5a5a5a5a5a5a5a5;

void check_row(const Grid& grid, const std::vector<Unit>& units, const Probe::Row& row, const u64* results) {
  const auto show = [&](u64 bits) { return bits == kUnprobed ? "nothing" : row.type.show(bits); };
  for (const Unit& unit : units) {
    const Wide value = row.expected(unit);
    const u64 expected = value == kNotReached ? kUnprobed : row.type.from_integer(value);
    const u64 actual = results[unit.absolute.linear];
    if (actual == expected) continue;
    FAIL() << grid
           << fmt::format(", unit {} of cube {}: {} ({}) gave {}, not {}", unit.unit.linear, unit.cube.linear, row.name,
                          row.type.name(), show(actual), show(expected));
  }
}

void check_grid(const Grid& grid, const std::function<void(const Probe&)>& body) {
  std::vector<u32> numbers(std::max(grid.units(), 256U));
  for (u32 i = 0; i < numbers.size(); ++i) numbers[i] = noise(i);
  const Buffer<u64> buffer = client().upload(std::vector<u64>(u64{kMaxProbeRows} * grid.units(), kUnprobed));
  std::vector<Probe::Row> rows;
  test_kernel([&](Array<u64> out, Array<const u32> in, Val<u32> zero) {
    body(Probe(grid, rows, out, in, zero));
  }).launch(grid, buffer, client().upload(numbers), 0U);

  ASSERT_FALSE(rows.empty());
  const std::vector<u64> results = client().download(buffer.slice(0, rows.size() * grid.units()));
  const std::vector<Unit> units = units_of(grid);
  for (u64 row = 0; row < rows.size(); ++row) check_row(grid, units, rows[row], &results[row * grid.units()]);
}

}  // namespace

u32 noise(u32 index) { return static_cast<u32>(scramble(index)); }

Val<u32> Probe::noise(const Val<u32>& index) const { return noise_[index]; }

Val<u32> Probe::opaque(u32 value) const { return zero_ ^ value; }

void Probe::expect(std::string name, const Val<u32>& value, Expected expected) const {
  expect<u32>(std::move(name), value, std::move(expected));
}

void Probe::expect(std::string name, const Val<u32>& value, Wide expected) const {
  expect<u32>(std::move(name), value, [expected](const Unit&) { return expected; });
}

void Probe::record(Row row, const Val<u64>& bits) const {
  if (rows_.size() == kMaxProbeRows) throw std::length_error("too many expectations for one kernel");
  out_[static_cast<u32>(rows_.size()) * grid_.units() + absolute_pos()] = bits;
  rows_.push_back(std::move(row));
}

void check_units(const std::vector<Grid>& grids, const std::function<void(const Probe&)>& body) {
  for (const Grid& grid : grids) check_grid(grid, body);
}

}  // namespace kiln::conformance
