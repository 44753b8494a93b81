#include "codegen/emit/c_family/walker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/emit/c_family/memory.hpp"
#include "codegen/emit/c_family/statements.hpp"

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

class Walker final : public Statements {
 public:
  Walker(const GpuKernel& kernel, const Dialect& dialect, Prelude& prelude)
      : Statements(kernel.function, Syntax{},
                   Names([&](const std::string& name) { return is_reserved_in_c(name) || dialect.reserves(name); }),
                   kernel.options.source_lines),
        kernel_(&kernel),
        prelude_(prelude),
        arithmetic_(prelude_),
        memory_(kernel, prelude_, arithmetic_, names_) {}

  std::string run(bool follows_another) {
    prelude_.continue_with(*kernel_);
    for (const std::string& declaration : memory_.declarations()) out_.line("{}", declaration);
    write_body();
    return prelude_.dialect().frame({*kernel_, prelude_, names_, memory_.parameters(), out_.text(), follows_another});
  }

 private:
  Term literal(ir::Type type, ir::Bits bits) override { return arithmetic_.literal(type, bits); }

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
    const Term& place = value(node.operands[0]);
    const bool picks_address = kernel_->picks_address(node);
    const bool is_guarded = node.guard() != Id::none && !picks_address;
    const Expression element = picks_address              ? memory_.element_or_zero(node, place, value(node.guard()))
                               : kernel_->is_volatile[id] ? memory_.volatile_element(node, place)
                                                          : memory_.element(node, place);
    const ir::Type lane = (*function_)[node.resource()].type.element();
    const Term zero = literal(lane, 0);
    if (node.op == Op::store) {
      const Id stored = node.operands[1];
      const std::string whole = type_of(stored).is_line()
                                    ? prelude_.line_of(prelude_.element(node.resource()), braced(stored))
                                    : value(stored).text;
      write_guarded(node, fmt::format("{} = {}", element.text, whole));
    } else if (is_atomic(node.op)) {
      const Term old = memory_.atomic(node, operands_of(node));
      if (plan_.uses[id] == 0) {
        write_guarded(node, old.text);
      } else {
        bind(id, or_zero(node, old, zero));
      }
    } else if (node.type.is_line()) {
      const std::string line = names_.fresh(node.type);
      const std::string type = prelude_.element(node.resource());
      if (!is_guarded) {
        out_.line("const {} {} = {};", type, line, element.text);
      } else if (!prelude_.dialect().is_cpp) {
        out_.line("const {} {} = {};", type, line, or_zero(node, {element}, {prelude_.line_of(type, "{0}")}).text);
      } else {
        // Metal wants the arms of `?:` in one address space. C keeps it, since PoCL can mix up units' structs.
        out_.line("{} {} = {{{{0}}}};", type, line);
        write_guarded(node, fmt::format("{} = {}", line, element.text));
      }
      for (std::uint32_t index = 0; index < node.type.lanes; ++index)
        values_[id].push_back(from_memory(lane, {fmt::format("{}.lane[{}]", line, index)}));
    } else {
      const Term loaded = from_memory(lane, element);
      bind(id, is_guarded ? arithmetic_.apply(Op::select, lane, lane, std::array{value(node.guard()), loaded, zero})
                          : loaded);
    }
  }

  Expression position(const ir::Node& node) {
    if (node.op != Op::unit_pos || !kernel_->is_placed_by_planes)
      return prelude_.spell(node.op, node.type, {}, {node.axis()});
    const Expression first =
        binary(prelude_.spell(Op::plane_pos, node.type, {}), "*", literal(node.type, kernel_->target.plane_dim));
    return binary(first, "+", prelude_.spell(Op::unit_pos_plane, node.type, {}));
  }

  [[nodiscard]] std::uint32_t shuffle_pattern(const ir::Node& node) const {
    const auto pattern = prelude_.dialect().shuffle_pattern;
    const bool is_relative =
        info(node.op).form == ir::Form::shuffle && node.op != Op::plane_shuffle && node.op != Op::plane_broadcast;
    if (pattern == nullptr || !is_relative) return 0;
    return pattern(kernel_->target, node.op, function_->constant(node.operands[1]).value_or(0));
  }

  void write_operation(Id id, const ir::Node& node) override {
    if (node.op == Op::read || node.op == Op::length) {
      values_[id] = {memory_.query(node)};
    } else if (info(node.op).form == ir::Form::position) {
      const Term place{position(node)};
      values_[id] = {place.precedence == Precedence::primary ? place : name(node.type, place)};
    } else if (info(node.op).form == ir::Form::barrier) {
      if (node.op != Op::sync_plane || kernel_->target.plane_dim > 1)
        out_.line("{};", prelude_.spell(node.op, node.type, {}).text);
    } else if (node.op == Op::plane_mma) {
      write_matrix_product(id, node);
    } else if (info(node.op).effect == ir::Effect::plane) {
      bind(id, arithmetic_.spell(node.op, type_of(node.operands[0]), operands_of(node),
                                 {.lane_pattern = shuffle_pattern(node)}));
    } else {
      bind(id, arithmetic_.apply(node.op, type_of(node.operands.back()), node.type, operands_of(node)));
    }
  }

  const GpuKernel* kernel_;
  Prelude& prelude_;
  Arithmetic arithmetic_;
  Memory memory_;
};

}  // namespace

std::string print_source(const GpuKernel& kernel, const Dialect& dialect) {
  Prelude prelude(kernel, dialect);
  // The first entry point prints the prelude, so it is written last.
  const std::string second = kernel.interior_entry ? Walker(*kernel.interior_entry, dialect, prelude).run(true) : "";
  return Walker(kernel, dialect, prelude).run(false) + second;
}

}  // namespace kiln::codegen::c_family
