#include "c_family/walker.hpp"

#include <fmt/format.h>

#include "c_family/memory.hpp"
#include "c_family/statements.hpp"

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

class Walker final : public Statements {
 public:
  Walker(const GpuKernel& kernel, const Dialect& dialect)
      : Statements(kernel.function, Syntax{}, Names(), kernel.target.options.source_lines),
        kernel_(&kernel),
        dialect_(&dialect),
        prelude_(kernel, dialect),
        arithmetic_(prelude_, dialect, kernel.function.math),
        memory_(kernel, prelude_, arithmetic_, names_) {}

  std::string run() {
    const std::vector<std::string> parameters = memory_.parameters();
    if (function_->math == Math::strict && !dialect_->strict_pragma.empty()) out_.line("{}", dialect_->strict_pragma);
    for (const std::string& declaration : memory_.declarations()) out_.line("{}", declaration);
    write_body();
    const CubeDim block = function_->cube_dim;
    return fmt::format(
        "// For {}, in blocks of ({}, {}, {}){}.\n\n{}extern \"C\" __global__ void __launch_bounds__({}) {}({}{}) "
        "{{\n{}}}\n",
        kernel_->target.options.arch, block.x, block.y, block.z,
        kernel_->dynamic_shared ? fmt::format(" with {} bytes of dynamic shared memory", kernel_->shared_bytes) : "",
        prelude_.text(), block.units(), kernel_->symbol, parameters.empty() ? "" : "\n    ",
        fmt::join(parameters, ",\n    "), out_.text());
  }

 private:
  Term literal(ir::Type type, ir::Bits bits) override { return Arithmetic::literal(type, bits); }

  std::string constant_declaration(ir::Type type, const std::string& name) override {
    return "const " + variable_declaration(type, name);
  }

  std::string variable_declaration(ir::Type type, const std::string& name) override {
    return fmt::format("{} {}", prelude_.type(type), name);
  }

  [[nodiscard]] Term or_zero(const ir::Node& node, const Term& term, const Expression& zero) const {
    return node.guard() == Id::none ? term : Term{conditional(value(node.guard()), term, zero)};
  }

  Term from_memory(ir::Type type, const Expression& stored) {
    return type.is_bool() ? arithmetic_.convert(type.as_unsigned(), type, {stored}) : Term{stored};
  }

  [[nodiscard]] std::string braced(Id line) const {
    std::vector<std::string_view> lanes;
    for (const Term& each : values_[line]) lanes.push_back(each.text);
    return fmt::format("{{{}}}", fmt::join(lanes, ", "));
  }

  void write_matrix_product(Id id, const ir::Node& node) {
    const std::string sums = names_.fresh(node.type);
    out_.line("{} {}[] = {};", prelude_.type(node.type), sums, braced(node.operands[2]));
    out_.line("{}({}, {}, {});", prelude_.matrix_function(node), sums, braced(node.operands[0]),
              braced(node.operands[1]));
    for (std::uint32_t lane = 0; lane < node.type.lanes; ++lane)
      values_[id].push_back({{fmt::format("{}[{}]", sums, lane)}});
  }

  void write_access(Id id, const ir::Node& node) override {
    const Expression element = memory_.element(node, value(node.operands[0]));
    const ir::Type lane = (*function_)[node.resource()].type.element();
    const Term zero = Arithmetic::literal(lane, 0);
    if (node.op == Op::store) {
      const Id stored = node.operands[1];
      write_guarded(node, type_of(stored).is_line() ? fmt::format("{} = {}{{{}}}", element.text,
                                                                  prelude_.element(node.resource()), braced(stored))
                                                    : fmt::format("{} = {}", element.text, value(stored).text));
    } else if (is_atomic(node.op)) {
      const Term old = memory_.atomic(node, operands_of(node));
      if (layout_.uses[id] == 0) {
        write_guarded(node, old.text);
      } else {
        bind(id, or_zero(node, old, zero));
      }
    } else if (node.type.is_line()) {
      const std::string line = names_.fresh(node.type);
      const std::string type = prelude_.element(node.resource());
      out_.line("const {} {} = {};", type, line, or_zero(node, {element}, {type + "{}"}).text);
      for (std::uint32_t index = 0; index < node.type.lanes; ++index)
        values_[id].push_back(from_memory(lane, {fmt::format("{}.lane[{}]", line, index)}));
    } else {
      const Term loaded = from_memory(lane, element);
      bind(id, node.guard() == Id::none
                   ? loaded
                   : arithmetic_.apply(Op::select, lane, lane, std::array{value(node.guard()), loaded, zero}));
    }
  }

  void write_operation(Id id, const ir::Node& node) override {
    const auto along = [&](std::string_view vector) {
      return std::vector<Term>{{{fmt::format("{}.{}", vector, "xyzx"[node.immediate])}}};
    };
    switch (node.op) {
      case Op::read:
      case Op::length: values_[id] = {memory_.query(node)}; break;
      case Op::unit_pos: values_[id] = along("threadIdx"); break;
      case Op::cube_pos: values_[id] = along("blockIdx"); break;
      case Op::cube_count: values_[id] = along("gridDim"); break;
      case Op::sync_cube: out_.line("__syncthreads();"); break;
      case Op::sync_plane: out_.line("{}();", prelude_.function("sync_plane")); break;
      case Op::fence_cube: out_.line("__threadfence_block();"); break;
      case Op::fence_device: out_.line("__threadfence();"); break;
      case Op::plane_mma: write_matrix_product(id, node); break;
      case Op::plane_ballot: bind(id, {call(prelude_.function("plane_ballot"), {value(node.operands[0])})}); break;
      case Op::plane_broadcast:
      case Op::plane_shuffle:
        bind(id, {call(fmt::format("{}<{}>", prelude_.function("plane_shuffle"), prelude_.type(node.type)),
                       {value(node.operands[0]), value(node.operands[1])})});
        break;
      default: bind(id, arithmetic_.apply(node.op, type_of(node.operands.back()), node.type, operands_of(node)));
    }
  }

  const GpuKernel* kernel_;
  const Dialect* dialect_;
  Prelude prelude_;
  Arithmetic arithmetic_;
  Memory memory_;
};

}  // namespace

std::string print_source(const GpuKernel& kernel, const Dialect& dialect) { return Walker(kernel, dialect).run(); }

}  // namespace kiln::codegen::c_family
