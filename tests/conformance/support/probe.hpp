#pragma once

#include <kiln/kiln.hpp>

#include <functional>
#include <string>
#include <vector>

#include "tests/conformance/support/grid.hpp"
#include "tests/conformance/support/numbers.hpp"

// Lets one kernel state many expectations, each beside the plain C++ that says what every unit must see.
namespace kiln::conformance {

// What a unit is expected to give where it never reaches the expectation.
inline constexpr Wide kNotReached = Wide{1} << 100;

inline Wide only_if(bool reached, Wide value) { return reached ? value : kNotReached; }

// The number that `Probe::noise` loads.
u32 noise(u32 index);

class Probe {
 public:
  // A whole number, which is wrapped or converted to the type of the value.
  using Expected = std::function<Wide(const Unit&)>;

  struct Row {
    std::string name;
    ElementType type;
    Expected expected;
  };

  Probe(const Grid& grid, std::vector<Row>& rows, Array<u64> out, Array<const u32> noise, Val<u32> zero)
      : grid_(grid), rows_(rows), out_(out), noise_(noise), zero_(zero) {}

  [[nodiscard]] const Grid& grid() const { return grid_; }

  // A load from a read-only buffer, which has an element for each unit and at least 256.
  [[nodiscard]] Val<u32> noise(const Val<u32>& index) const;

  // The same in every unit, and unknown to the compiler.
  [[nodiscard]] Val<u32> opaque(u32 value) const;

  // In a loop, the last value counts. `expected` is called after the trace has ended.
  template <class T>
  void expect(std::string name, const Val<T>& value, Expected expected) const {
    record({std::move(name), kTypeOf<T>, std::move(expected)}, to_bits(value));
  }
  void expect(std::string name, const Val<u32>& value, Expected expected) const;
  void expect(std::string name, const Val<u32>& value, Wide expected) const;

 private:
  void record(Row row, const Val<u64>& bits) const;

  Grid grid_;
  std::vector<Row>& rows_;
  Array<u64> out_;
  Array<const u32> noise_;
  Val<u32> zero_;
};

// Launches `body` on each grid and checks what it expects.
void check_units(const std::vector<Grid>& grids, const std::function<void(const Probe&)>& body);

// Whole planes at every width, a partial plane, and rows narrower than a plane.
inline const std::vector<Grid> kMixedGrids{
    {CubeCount{2}, CubeDim{64}}, {CubeCount{3}, CubeDim{37}}, {CubeCount{2, 1, 2}, CubeDim{5, 3, 2}}};

}  // namespace kiln::conformance
