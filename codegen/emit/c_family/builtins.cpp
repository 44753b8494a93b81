#include "codegen/emit/c_family/builtins.hpp"

#include <fmt/format.h>

#include <vector>
#include <fmt/ranges.h>

namespace kiln::codegen::c_family {
namespace {

using ir::Op;

std::string_view type_name(ir::Type type) {
  if (type.is_small_float()) return "unsigned short";
  return type.is_float() ? "float" : type.is_signed() ? "int" : "unsigned";
}

// `pattern` for each of `count` numbers from `first`, with commas between.
std::string listed(std::string_view pattern, std::size_t count, std::size_t first = 0) {
  std::vector<std::string> items;
  while (items.size() < count) items.push_back(fmt::format(fmt::runtime(pattern), first + items.size()));
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string scalar_function(std::string_view name, Op op, ir::Type from, ir::Type to, std::string_view body) {
  return fmt::format("__device__ inline {} {}({}) {{\n{}}}\n", type_name(to), name,
                     listed(std::string(type_name(from)) + " x{}", arity(op)), body);
}

std::string matrix_function(std::string_view name, const MatrixUnit& unit, FragmentSizes sizes, std::string_view body) {
  return fmt::format(
      "__device__ inline void {}({} (&c)[{}], const unsigned (&a)[{}], const unsigned (&b)[{}]) {{\n{}}}\n", name,
      type_name({unit.instruction.shape.accumulator}), sizes.sums, sizes.inputs_a, sizes.inputs_b, body);
}

}  // namespace

std::string small_float_in_ptx(std::string_view name, Op op, ir::Type from, ir::Type to) {
  const auto constraint = [](ir::Type type) { return type.is_small_float() ? 'h' : 'f'; };
  const std::string instruction =
      op == Op::cast ? fmt::format("cvt{}.{}.{}", to.is_small_float() ? ".rn" : "", to_string(to), to_string(from))
                     : fmt::format("{}.rn.{}", info(op).name, to_string(to));
  return scalar_function(name, op, from, to,
                         fmt::format("  {} y;\n  asm(\"{} {};\" : \"={}\"(y) : {});\n  return y;\n", type_name(to),
                                     instruction, listed("%{}", arity(op) + 1), constraint(to),
                                     listed(fmt::format("\"{}\"(x{{}})", constraint(from)), arity(op))));
}

std::string small_float_in_hip(std::string_view name, Op op, ir::Type from, ir::Type to) {
  const auto half = [](int index) { return fmt::format("__builtin_bit_cast(_Float16, x{})", index); };
  std::string value = fmt::format("{} {} {}", half(0), op == Op::add ? '+' : op == Op::sub ? '-' : '*', half(1));
  if (op == Op::fma) value = fmt::format("__builtin_fmaf16({}, {}, {})", half(0), half(1), half(2));
  if (op == Op::cast) value = from.is_small_float() ? half(0) : "x0";
  if (to.is_small_float()) value = fmt::format("__builtin_bit_cast(unsigned short, _Float16({}))", value);
  // The empty statement hides where the float came from. LLVM would merge a product and its conversion into
  // `v_fma_mixlo_f16 a, b, 0`, whose added zero turns -0 into +0.
  const bool narrows = op == Op::cast && to.is_small_float();
  return scalar_function(name, op, from, to,
                         fmt::format("#pragma clang fp contract(off)\n{}  return {};\n",
                                     narrows ? "  asm(\"\" : \"+v\"(x0));\n" : "", value));
}

std::string matrix_product_in_ptx(std::string_view name, const MatrixUnit& unit, FragmentSizes sizes) {
  const auto [a, b, sums] = sizes;
  const bool is_float = ir::Type{unit.instruction.shape.accumulator}.is_float();
  return matrix_function(
      name, unit, sizes,
      fmt::format("  asm volatile(\"{0} {{{1}}}, {{{2}}}, {{{3}}}, {{{1}}};\"\n      : {4}\n      : {5}, {6});\n",
                  unit.name, listed("%{}", sums), listed("%{}", a, sums), listed("%{}", b, sums + a),
                  listed(is_float ? "\"+f\"(c[{}])" : "\"+r\"(c[{}])", sums), listed("\"r\"(a[{}])", a),
                  listed("\"r\"(b[{}])", b)));
}

std::string matrix_product_in_hip(std::string_view name, const MatrixUnit& unit, FragmentSizes sizes) {
  const bool takes_modifiers = unit.name.find("mfma") != std::string_view::npos;
  const ir::Scalar input = unit.instruction.hardware_shape().input;
  const std::string inputs = input == ir::Scalar::f32
                                 ? "float"
                                 : fmt::format("{} __attribute__((ext_vector_type({})))",
                                               input == ir::Scalar::f16 ? "_Float16" : "short", 2 * sizes.inputs_a);
  return matrix_function(name, unit, sizes,
                         fmt::format(R"(  using Inputs = {};
  using Sums = float __attribute__((ext_vector_type({})));
  const Sums d = {}(
      __builtin_bit_cast(Inputs, a), __builtin_bit_cast(Inputs, b), __builtin_bit_cast(Sums, c){});
  __builtin_memcpy(c, &d, sizeof d);
)",
                                     inputs, sizes.sums, unit.name, takes_modifiers ? ", 0, 0, 0" : ""));
}

}  // namespace kiln::codegen::c_family
