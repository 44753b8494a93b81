#include "codegen/explain/emulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/explain/costs.hpp"
#include "codegen/explain/remarks.hpp"
#include "ir/analysis/cost.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

// An expansion that adds fewer operations than this is no more than another spelling.
constexpr std::uint32_t kLeastGrowth = 4;

bool is_free(Op op) {
  return op == Op::constant || op == Op::bitcast || op == Op::splat || op == Op::extract || op == Op::insert ||
         is_jump(op);
}

bool is_computation(Op op) {
  return (is_elementwise(op) && op != Op::select) || is_atomic(op) || info(op).effect == ir::Effect::plane ||
         op == Op::matrix_multiply_add;
}

OperationCounts::Kind kind_of(const ir::Function& function, const ir::Node& node) {
  const bool from_operand = !node.operands.empty() && !is_atomic(node.op);
  return {node.op, (from_operand ? function[node.operands.back()] : node).type.scalar, node.type.scalar};
}

std::string describe(const OperationCounts::Kind& kind) {
  const auto [op, from, to] = kind;
  const std::string text = fmt::format("{} of {}", info(op).name, to_string(ir::Type{from}));
  return op == Op::cast ? fmt::format("{} to {}", text, to_string(ir::Type{to})) : text;
}

// Empty unless the cube keeps a product from the target's instructions.
std::string blame_cube(const Transcript& transcript) {
  const std::uint64_t units = transcript.prepared().cube_dim.units();
  if (!transcript.has_matrix_instructions || units >= transcript.plane_dim) return "";
  return fmt::format(", since matrix instructions need a whole plane of {} units and the cube has {}",
                     transcript.plane_dim, units);
}

// The argument that a value is worked out from with constants alone: 0 for a constant, and nothing for any other value.
std::optional<std::uint32_t> only_argument(const ir::Function& function, ir::Id value, const Transcript& transcript,
                                           std::uint32_t depth) {
  const ir::Node& node = function[value];
  if (node.op == Op::constant) return 0;
  if (node.op == Op::read) {
    const std::uint32_t number = argument_number(function, node.resource(), transcript);
    return number != 0 ? std::optional(number) : std::nullopt;
  }
  if (!is_elementwise(node.op) || depth == 0) return {};
  std::uint32_t found = 0;
  for (const ir::Id operand : node.operands) {
    const std::optional<std::uint32_t> own = only_argument(function, operand, transcript, depth - 1);
    if (!own || (*own != 0 && found != 0 && *own != found)) return {};
    found = std::max(found, *own);
  }
  return found;
}

std::string describe_divisor(const ir::Function& function, ir::Id divisor, const Transcript& transcript) {
  constexpr std::uint32_t kDepth = 6;  // Past the tests for 0 and -1 that expansions add.
  const std::uint32_t number = only_argument(function, divisor, transcript, kDepth).value_or(0);
  return number == 0 ? "a run-time value" : fmt::format("a run-time value from argument {}", number);
}

}  // namespace

OperationCounts::OperationCounts(const ir::Function& function) {
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (is_free(node.op)) return;
    Line& line = lines[{node.location.file, node.location.line}];
    ++line.operations;
    if (is_computation(node.op)) ++line.computations[kind_of(function, node)];
  });
}

void remark_on_expansion(const OperationCounts& before, const OperationCounts& after, Transcript& transcript) {
  for (const auto& [place, old] : before.lines) {
    const auto now = after.lines.find(place);
    if (now == after.lines.end()) continue;
    // The target's own product is no emulation, however much goes around it.
    const bool has_product = std::ranges::any_of(
        now->second.computations, [](const auto& entry) { return get<Op>(entry.first) == Op::plane_mma; });
    std::vector<std::string> names;
    std::uint32_t replaced = 0;
    std::string reason;
    std::map<Op, double> runs;
    for (const auto& [kind, count] : old.computations) {
      if (now->second.computations.contains(kind) || (has_product && get<Op>(kind) == Op::matrix_multiply_add))
        continue;
      names.push_back(describe(kind));
      replaced += count;
      runs[get<Op>(kind)] = transcript.workload->runs({place.first, place.second}, get<Op>(kind));
      if (get<Op>(kind) == Op::matrix_multiply_add) reason = blame_cube(transcript);
    }
    if (replaced == 0 || now->second.operations < old.operations + (kLeastGrowth * replaced)) continue;
    const std::uint32_t growth = (now->second.operations - old.operations) / replaced;
    double extra = 0;
    for (const auto& [op, count] : runs) extra += count * growth;
    transcript.remark({place.first, place.second}, Remark::Kind::emulated,
                      fmt::format("{} {} written as about {} operations{}", fmt::join(names, " and "),
                                  names.size() == 1 ? "is" : "are each", 1 + growth, reason),
                      extra);
  }
}

void remark_on_slow_operations(const ir::Function& lowered, Transcript& transcript,
                               const std::function<bool(ir::Id)>& is_cheap_divisor) {
  walk(lowered, [&](ir::Id, const ir::Node& node) {
    const auto runs = [&] { return transcript.workload->runs(LineId::of(node.location), node.op); };
    const bool divides = (node.op == Op::div || node.op == Op::rem) && node.type.is_integer();
    if (divides && !lowered.constant(node.operands[1]) && !(is_cheap_divisor && is_cheap_divisor(node.operands[1]))) {
      transcript.remark(
          node.location, Remark::Kind::emulated,
          fmt::format("{} by {} takes many instructions; a Divisor or a Comptime does not",
                      describe(kind_of(lowered, node)), describe_divisor(lowered, node.operands[1], transcript)),
          runs() * (node.type.width() == 64 ? cost::kWideDivision : cost::kDivision));
    } else if (is_math_function(node.op) && lowered.math != Math::fast) {
      transcript.remark(node.location, Remark::Kind::emulated,
                        fmt::format("{} is a routine of the vendor's math library", describe(kind_of(lowered, node))),
                        runs() * ir::cost(lowered, node));
    }
  });
}

}  // namespace kiln::codegen
