#include "c_family/walker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "c_family/layout.hpp"
#include "c_family/memory.hpp"
#include "c_family/writer.hpp"

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;
using Lanes = std::vector<Term>;

// A longer expression gets a name.
constexpr std::size_t kMaxInlinedLength = 64;

bool mentions(std::string_view text, const std::unordered_set<std::string_view>& names) {
  const auto is_word = [](char c) { return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'); };
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* end = std::find_if_not(at, text.end(), is_word);
    if (names.contains({at, end})) return true;
    at = std::find_if(end, text.end(), is_word);
  }
  return false;
}

class Walker {
 public:
  Walker(const GpuKernel& kernel, const Dialect& dialect)
      : kernel_(&kernel),
        function_(&kernel.function),
        dialect_(&dialect),
        layout_(kernel.function),
        prelude_(kernel, dialect),
        arithmetic_(prelude_, dialect, kernel.function.math),
        memory_(kernel, prelude_, arithmetic_, names_),
        out_(kernel.target.options.source_lines ? &kernel.function.files : nullptr),
        values_(kernel.function.nodes.size()) {}

  std::string run() {
    const std::vector<std::string> parameters = memory_.parameters();
    if (function_->math == Math::strict && !dialect_->strict_pragma.empty()) out_.line("{}", dialect_->strict_pragma);
    for (const std::string& declaration : memory_.declarations()) out_.line("{}", declaration);
    write_region(ir::RegionId::body, Op::return_);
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
  [[nodiscard]] const Term& value(Id id) const { return values_[id].front(); }
  [[nodiscard]] ir::Type type_of(Id id) const { return (*function_)[id].type; }

  Term name(ir::Type type, const Expression& expression) {
    const std::string fresh = names_.fresh(type);
    out_.line("const {} {} = {};", prelude_.type(type), fresh, expression.text);
    return {{fresh}};
  }

  void bind(Id id, Term term) {
    const bool stays = layout_.may_inline[id] && term.text.size() <= kMaxInlinedLength;
    values_[id] = {stays ? std::move(term) : name(type_of(id), term)};
  }

  // Gives the declaration of a variable for a bound value.
  std::string declare(Id bound, const Term* initial) {
    const std::string fresh = names_.fresh(type_of(bound));
    const std::string text = fmt::format("{} {}", prelude_.type(type_of(bound)), fresh);
    values_[bound] = {{{fresh}}};
    return initial == nullptr ? text : fmt::format("{} = {}", text, initial->text);
  }

  // `implied` is the jump that reaching the closing brace makes.
  void write_region(ir::RegionId region, Op implied, Id skipped = Id::none) {
    for (const Id id : (*function_)[region].nodes) {
      const ir::Node& node = (*function_)[id];
      out_.set_location(node.location);
      if (id == skipped || (is_pure(node.op) && layout_.uses[id] == 0)) continue;
      if (node.op == Op::if_) {
        write_if(node);
      } else if (node.op == Op::loop) {
        write_loop(id, node);
      } else if (is_jump(node.op)) {
        assign(transfers_of(id));
        if (node.op != implied) out_.line("{};", info(node.op).name);
      } else if (is_access(node.op)) {
        write_access(id, node);
      } else {
        write_operation(id, node);
      }
    }
  }

  struct Transfer {
    Id to;
    Term from;
  };

  // The variables that a jump changes.
  [[nodiscard]] std::vector<Transfer> transfers_of(Id jump) const {
    const ir::Node& node = (*function_)[jump];
    if (node.operands.empty()) return {};
    const auto counted = layout_.for_loops.find(layout_.structure.target(jump));
    const std::span<const Id> receivers = layout_.structure.receivers(jump);
    std::vector<Transfer> transfers;
    for (std::size_t slot = 0; slot < receivers.size(); ++slot) {
      if (counted != layout_.for_loops.end() && counted->second.counter == receivers[slot]) continue;
      const Term& from = value(node.operands[slot]);
      if (from.text != value(receivers[slot]).text) transfers.push_back({receivers[slot], from});
    }
    return transfers;
  }

  // As if all at once.
  void assign(std::vector<Transfer> transfers) {
    std::unordered_set<std::string_view> changed;
    for (Transfer& transfer : transfers) {
      if (mentions(transfer.from.text, changed)) transfer.from = name(type_of(transfer.to), transfer.from);
      changed.insert(value(transfer.to).text);
    }
    for (const Transfer& transfer : transfers) out_.line("{} = {};", value(transfer.to).text, transfer.from.text);
  }

  // The jump that is all there is to an arm, or none.
  [[nodiscard]] Id only_jump(ir::RegionId arm) const {
    const ir::Ids& nodes = (*function_)[arm].nodes;
    return nodes.size() == 1 ? nodes[0] : Id::none;
  }

  [[nodiscard]] bool only_yields(ir::RegionId arm) const {
    return only_jump(arm) != Id::none && function_->terminator(arm).op == Op::yield;
  }

  void write_if(const ir::Node& node) {
    const bool is_inverted = only_yields(node.regions[0]) && !only_yields(node.regions[1]);
    const ir::RegionId first = node.regions[is_inverted ? 1 : 0];
    const ir::RegionId second = node.regions[is_inverted ? 0 : 1];
    const Term& condition = value(node.operands[0]);
    const std::string head = fmt::format("if ({})", is_inverted ? condition.negated().text : condition.text);
    const bool has_else = !only_yields(second);
    for (std::size_t slot = 0; slot < node.results.size(); ++slot) {
      out_.line("{};",
                declare(node.results[slot], has_else ? nullptr : &value(function_->terminator(second).operands[slot])));
    }
    if (const Id jump = only_jump(first);
        !has_else && jump != Id::none && !only_yields(first) && transfers_of(jump).empty()) {
      const Op op = (*function_)[jump].op;
      const bool is_loop_test =
          op == Op::break_ &&
          out_.reopen("while (true)",
                      fmt::format("while ({})", is_inverted ? condition.text : condition.negated().text));
      if (!is_loop_test) out_.line("{} {};", head, info(op).name);
      return;
    }
    out_.open(head);
    write_region(first, Op::yield);
    if (has_else) {
      out_.open_else();
      write_region(second, Op::yield);
    }
    out_.close();
  }

  void write_loop(Id id, const ir::Node& node) {
    const auto found = layout_.for_loops.find(id);
    const ir::CountedLoop* counted = found == layout_.for_loops.end() ? nullptr : &found->second;
    const bool counter_is_local = counted != nullptr && std::ranges::none_of(node.results, [&](Id result) {
                                    return layout_.continues_as[result] == counted->counter;
                                  });
    const ir::Ids& arguments = function_->arguments(node);
    std::string start;
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
      std::string declaration = declare(arguments[slot], &value(node.operands[slot]));
      if (counter_is_local && arguments[slot] == counted->counter) {
        start = std::move(declaration);
      } else {
        out_.line("{};", declaration);
      }
    }
    for (const Id result : node.results) {
      if (layout_.continues_as[result] == Id::none) {
        out_.line("{};", declare(result, nullptr));
      } else {
        values_[result] = values_[layout_.continues_as[result]];
      }
    }
    out_.unroll_next(node.immediate);
    out_.open(counted == nullptr ? "while (true)" : for_head(*counted, start));
    write_region(node.regions[0], Op::continue_, counted == nullptr ? Id::none : counted->test);
    out_.close();
  }

  std::string for_head(const ir::CountedLoop& counted, const std::string& start) {
    if (values_[counted.end].empty()) write_operation(counted.end, (*function_)[counted.end]);
    const Term& counter = value(counted.counter);
    const std::string step =
        counted.step == 1
            ? "++" + counter.text
            : fmt::format("{} += {}", counter.text, Arithmetic::literal(type_of(counted.counter), counted.step).text);
    return fmt::format("for ({}; {}; {})", start, binary(counter, "<", value(counted.end)).text, step);
  }

  void write_guarded(const ir::Node& node, std::string_view statement) {
    out_.line("{}{};", node.guard() == Id::none ? "" : fmt::format("if ({}) ", value(node.guard()).text), statement);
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

  void write_access(Id id, const ir::Node& node) {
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

  [[nodiscard]] Lanes operands_of(const ir::Node& node) const {
    Lanes operands;
    for (const Id operand : node.operands) operands.push_back(value(operand));
    return operands;
  }

  void write_operation(Id id, const ir::Node& node) {
    const auto along = [&](std::string_view vector) {
      return Lanes{{{fmt::format("{}.{}", vector, "xyzx"[node.immediate])}}};
    };
    const auto lane = [&] { return function_->constant(node.operands[1]).value(); };
    // A lane that is to be used twice, or elsewhere, must not be an expression that was meant for one use.
    const auto lasting = [&](Id scalar) {
      const ir::Node& source = (*function_)[scalar];
      return layout_.may_inline[scalar] && !source.operands.empty() && source.op != Op::extract
                 ? name(type_of(scalar), value(scalar))
                 : value(scalar);
    };
    switch (node.op) {
      case Op::constant:
        values_[id].assign(node.type.lanes, Arithmetic::literal(node.type.element(), node.immediate));
        break;
      case Op::read:
      case Op::length: values_[id] = {memory_.query(node)}; break;
      case Op::unit_pos: values_[id] = along("threadIdx"); break;
      case Op::cube_pos: values_[id] = along("blockIdx"); break;
      case Op::cube_count: values_[id] = along("gridDim"); break;
      case Op::splat: values_[id].assign(node.type.lanes, lasting(node.operands[0])); break;
      case Op::extract: values_[id] = {values_[node.operands[0]][lane()]}; break;
      case Op::insert:
        values_[id] = values_[node.operands[0]];
        values_[id][lane()] = lasting(node.operands[2]);
        break;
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
  const ir::Function* function_;
  const Dialect* dialect_;
  Layout layout_;
  Names names_;
  Prelude prelude_;
  Arithmetic arithmetic_;
  Memory memory_;
  Writer out_;
  ir::NodeTable<Lanes> values_;
};

}  // namespace

std::string print_source(const GpuKernel& kernel, const Dialect& dialect) { return Walker(kernel, dialect).run(); }

}  // namespace kiln::codegen::c_family
