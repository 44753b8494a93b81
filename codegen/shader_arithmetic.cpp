#include "codegen/shader_arithmetic.hpp"

#include "codegen/expansions/arithmetic.hpp"
#include "codegen/expansions/bits.hpp"
#include "codegen/workarounds/division.hpp"
#include "codegen/workarounds/fma.hpp"
#include "codegen/expansions/integers.hpp"
#include "codegen/expansions/lines.hpp"
#include "codegen/expansions/math/math.hpp"
#include "codegen/workarounds/rounding.hpp"
#include "codegen/workarounds/zeros.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/saturate_counters.hpp"
#include "ir/passes/simplify.hpp"

namespace kiln::codegen {

void expand_shader_arithmetic(ir::Pipeline& pipeline, const ShaderArithmetic& driver) {
  using ir::Op;
  const bool is_fast = pipeline.function().math == Math::fast;
  pipeline.run("saturate_counters", ir::saturate_counters);
  if (driver.fuses_fma) pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);
  pipeline.run("expand_small_floats", ir::expand_small_floats, driver.small_floats);
  pipeline.run("expand_integer_operations", ir::expand_integer_operations,
               [&](Op op) { return driver.has_packed_dot && op == Op::packed_dot; });
  pipeline.run("expand_f32_math", ir::expand_f32_math, ir::OpFilter([&](Op op) {
                 return !is_fast || (op != Op::exp && op != Op::log && op != Op::sin && op != Op::cos);
               }));
  pipeline.run("expand_f64_math", ir::expand_f64_math, ir::OpFilter{});
  if (!driver.rounds_f64) pipeline.run("expand_f64_rounding", ir::expand_f64_rounding);
  pipeline.run("expand_bit_operations", ir::expand_bit_operations, 32U);
  pipeline.run("expand_atomics", ir::expand_atomics, [&](const ir::Node& atomic) {
    return !atomic.type.is_float() || driver.float_atomics(atomic.op, pipeline.function()[atomic.resource()]);
  });
  pipeline.run("expand_undefined_arithmetic", ir::expand_undefined_arithmetic);
  pipeline.run("scalarise_lines", ir::scalarise_lines);

  const ir::Zeros zeros = driver.respects_zeros ? ir::Zeros::written : ir::Zeros::derivable;
  if (!is_fast) {
    pipeline.run("scale_divisors", ir::scale_divisors);
    if (driver.keeps_order) pipeline.run("hide_zeros", ir::hide_zeros, zeros);
    if (!driver.fuses_fma) pipeline.run("expand_fma", ir::expand_fma, driver.has_wide_types);
  }
  if (driver.keeps_order) return;
  pipeline.run("simplify", ir::simplify);  // What is hidden can no longer be folded.
  // The math expansions need their order even in `Math::fast`.
  pipeline.run("hide_operands", ir::hide_operands, is_fast ? ir::Zeros::written : zeros);
}

}  // namespace kiln::codegen
