#include "tests/fuzz/dice.hpp"

#include <bit>
#include <limits>

#include "ir/evaluate.hpp"

namespace kiln::fuzz {

ir::Bits Dice::number(ir::Type type) {
  if (type.is_bool() || one_in(5)) return engine_() & type.all_ones();
  if (type.is_float()) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double real =
        one_in(4)
            ? pick({0.0, -0.0, 1.0, -1.0, 0.5, 2.0, kInfinity, -kInfinity, kInfinity * 0, 0x1p31, -0x1p63, 65504.0})
            : (below(4001) - 2000.0) / 77;
    return ir::evaluate(ir::Op::cast, type.scalar, ir::Scalar::f64, std::bit_cast<ir::Bits>(real));
  }
  const ir::Bits near = one_in(2) ? 3 : ir::Bits{1} << below(type.width() + 1) % 64;
  return (near + below(9) - 4) & type.all_ones();
}

}  // namespace kiln::fuzz
