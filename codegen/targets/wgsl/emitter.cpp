#include "codegen/targets/wgsl/emitter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "codegen/emit/c_family/statements.hpp"
#include "codegen/targets/wgsl/names.hpp"
#include "codegen/targets/wgsl/resources.hpp"

namespace kiln::codegen::wgsl {
namespace {

using c_family::call;
using ir::Id;
using ir::Op;

constexpr c_family::Syntax kSyntax{.endless_loop = "loop",
                                   .line_mark = "//#line",
                                   .needs_braces = true,
                                   .increments_after = true,
                                   .has_pragmas = false};

enum class Input : std::uint8_t { cube_pos, cube_count, unit_pos, unit_index, lane };

struct Builtin {
  std::string_view name;
  std::string_view wgsl;
  std::string_view type;
};

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"cube_pos", "workgroup_id", "vec3<u32>"},
    {"cube_count", "num_workgroups", "vec3<u32>"},
    {"unit_pos", "local_invocation_id", "vec3<u32>"},
    {"unit_index", "local_invocation_index", "u32"},
    {"lane", "subgroup_invocation_id", "u32"},
});

std::string_view atomic_function(Op op) {
  switch (op) {
    case Op::atomic_add: return "atomicAdd";
    case Op::atomic_sub: return "atomicSub";
    case Op::atomic_min: return "atomicMin";
    case Op::atomic_max: return "atomicMax";
    case Op::atomic_and: return "atomicAnd";
    case Op::atomic_or: return "atomicOr";
    case Op::atomic_xor: return "atomicXor";
    case Op::atomic_swap: return "atomicExchange";
    default: support::internal_error("WGSL has no function for this atomic");
  }
}

class Emitter final : public c_family::Statements {
 public:
  Emitter(const ir::Function& function, const WgslInterface& interface, const Target& target, bool source_lines)
      : Statements(function, kSyntax, c_family::Names(is_reserved), source_lines),
        target_(&target),
        helpers_(target.plane_dim),
        arithmetic_(helpers_, function.math),
        resources_(function, interface, arithmetic_, names_) {}

  std::string run() {
    for (const std::string& declaration : resources_.local_declarations()) out_.line("{}", declaration);
    write_body();
    std::string text = fmt::format("// Kernel {}.\n", safe_name(function_->name));
    if (takes_[static_cast<std::size_t>(Input::lane)]) {
      text += fmt::format("// It needs subgroups of at least {} units.\n", target_->plane_dim);
      // WGSL cannot tell that a branch is the same for a whole plane.
      if (!target_->workarounds.rejects_subgroup_directive)
        text += "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";
    }
    for (const std::string& part : {resources_.module_declarations(), helpers_.definitions()}) {
      if (!part.empty()) text += '\n' + part;
    }
    std::string inputs;
    for (std::size_t index = 0; index < kBuiltins.size(); ++index) {
      const Builtin& builtin = kBuiltins[index];
      if (takes_[index]) inputs += fmt::format("\n    @builtin({}) {}: {},", builtin.wgsl, builtin.name, builtin.type);
    }
    const CubeDim cube = function_->cube_dim;
    return fmt::format("{}\n@compute @workgroup_size({}, {}, {})\nfn main({}{}) {{\n{}}}\n", text, cube.x, cube.y,
                       cube.z, inputs, inputs.empty() ? "" : "\n", out_.text());
  }

 private:
  Term literal(ir::Type type, ir::Bits bits) override { return arithmetic_.literal(type, bits); }

  std::string constant_declaration(ir::Type /*type*/, const std::string& name) override { return "let " + name; }

  std::string variable_declaration(ir::Type type, const std::string& name) override {
    return fmt::format("var {}: {}", name, type_name(type));
  }

  Term input(Input which, ir::Axis axis = ir::Axis::linear) {
    const auto index = static_cast<std::size_t>(which);
    takes_[index] = true;
    constexpr std::array kMembers{".x", ".y", ".z", ""};
    return {{fmt::format("{}{}", kBuiltins[index].name, kMembers[static_cast<std::size_t>(axis)])}};
  }

  // WGSL zeroes a variable each time that it is declared, but wgpu does not in a loop.
  std::string new_variable(ir::Type type) {
    std::string variable = names_.fresh(type);
    out_.line("var {} = {};", variable, type.is_line() ? type_name(type) + "()" : literal(type, 0).text);
    return variable;
  }

  void give_result(Id id, const ir::Node& access, const Term& result) {
    // A uniform load waits for the cube, so it must not end up behind an `&&`.
    if (access.guard() == Id::none && access.op != Op::uniform_load && !access.type.is_line()) {
      bind(id, result);
      return;
    }
    const std::string whole = access.guard() == Id::none ? name(access.type, result).text : new_variable(access.type);
    if (access.guard() != Id::none) write_guarded(access, fmt::format("{} = {}", whole, result.text));
    for (std::uint32_t lane = 0; lane < access.type.lanes; ++lane)
      values_[id].push_back({{access.type.is_line() ? fmt::format("{}.{}", whole, "xyzw"[lane]) : whole}});
  }

  [[nodiscard]] std::string whole_value(Id id) const {
    if (!type_of(id).is_line()) return value(id).text;
    std::vector<std::string_view> lanes;
    for (const Term& each : values_[id]) lanes.push_back(each.text);
    return fmt::format("{}({})", type_name(type_of(id)), fmt::join(lanes, ", "));
  }

  // WGSL's may fail though the element is as expected. The operands are named first, since they may hold loads.
  void write_compare_swap(Id id, const ir::Node& node) {
    const auto lasting = [&](Id operand) {
      return plan_.may_inline[operand] ? name(type_of(operand), value(operand)) : value(operand);
    };
    const std::string element = resources_.element(node, lasting(node.operands[0]));
    const Term expected = lasting(node.operands[1]);
    const Term wanted = lasting(node.operands[2]);
    const std::string old = new_variable(node.type);
    const std::string attempt = names_.fresh(node.type);
    if (node.guard() != Id::none) out_.open(fmt::format("if ({})", value(node.guard()).text));
    out_.open("loop");
    out_.line("let {} = atomicCompareExchangeWeak(&{}, {}, {});", attempt, element, expected.text, wanted.text);
    out_.line("{} = {}.old_value;", old, attempt);
    out_.line("if ({}.exchanged || {}) {{ break; }}", attempt, binary({old}, "!=", expected).text);
    out_.close();
    if (node.guard() != Id::none) out_.close();
    values_[id] = {{{old}}};
  }

  void write_access(Id id, const ir::Node& node) override {
    const Term& index = value(node.operands[0]);
    if (node.op == Op::store) {
      write_guarded(node, resources_.store(node, index, whole_value(node.operands[1])));
    } else if (node.op == Op::atomic_compare_swap) {
      write_compare_swap(id, node);
    } else if (!is_atomic(node.op)) {
      give_result(id, node, resources_.load(node, index));
    } else {
      const Term old{
          call(atomic_function(node.op), {{'&' + resources_.element(node, index)}, value(node.operands[1])})};
      if (plan_.uses[id] == 0) {
        write_guarded(node, old.text);
      } else {
        give_result(id, node, old);
      }
    }
  }

  Term ballot(const Expression& vote) {
    return {call(helpers_.use("plane_ballot", ir::kU32), {vote, input(Input::lane)})};
  }

  Term shuffle(const ir::Node& node) {
    const ir::Type word = node.type.width() == 64 ? ir::kU64 : ir::kU32;
    const Term bits = arithmetic_.reinterpret(node.type, word, value(node.operands[0]));
    const Term& amount = value(node.operands[1]);
    const Term moved{node.op == Op::plane_shuffle_xor
                         ? call("subgroupShuffleXor", {bits, amount})
                         : call(helpers_.use("plane_shuffle", word), {bits, amount, input(Input::lane)})};
    return arithmetic_.reinterpret(word, node.type, moved);
  }

  // A shift's count is a u32, whatever is shifted.
  Term shift(const ir::Node& node) {
    const std::optional<ir::Bits> known = function_->constant(node.operands[1]);
    const Term count =
        known ? literal(ir::kU32, *known) : arithmetic_.convert(node.type, ir::kU32, value(node.operands[1]));
    return arithmetic_.apply(node.op, node.type, node.type, std::array{value(node.operands[0]), count});
  }

  void write_operation(Id id, const ir::Node& node) override {
    const auto vote = [&]() -> const Term& { return value(node.operands[0]); };
    switch (node.op) {
      case Op::read:
      case Op::length: values_[id] = {resources_.query(node)}; break;
      case Op::unit_pos:
        values_[id] = {input(node.axis() == ir::Axis::linear ? Input::unit_index : Input::unit_pos, node.axis())};
        break;
      case Op::cube_pos: values_[id] = {input(Input::cube_pos, node.axis())}; break;
      case Op::cube_count: values_[id] = {input(Input::cube_count, node.axis())}; break;
      case Op::clear: out_.line("{};", resources_.clear(node.resource())); break;
      case Op::sync_cube:
        if (exchanges_through_buffers_) out_.line("storageBarrier();");
        out_.line("workgroupBarrier();");
        break;
      case Op::sync_plane: break;  // It is left only where it is needless.
      case Op::plane_ballot: bind(id, arithmetic_.convert(ir::kU32, node.type, ballot(vote()))); break;
      case Op::plane_any: bind(id, {binary(ballot(vote()), "!=", {"0u"})}); break;
      case Op::plane_all: bind(id, {binary(ballot(vote().negated()), "==", {"0u"})}); break;
      case Op::plane_broadcast:
      case Op::plane_shuffle_xor:
      case Op::plane_shuffle: bind(id, shuffle(node)); break;
      case Op::shl:
      case Op::shr: bind(id, shift(node)); break;
      default: bind(id, arithmetic_.apply(node.op, type_of(node.operands.back()), node.type, operands_of(node)));
    }
  }

  const Target* target_;
  Helpers helpers_;
  Arithmetic arithmetic_;
  Resources resources_;
  bool exchanges_through_buffers_ = resources_.exchanges_through_buffers();
  std::array<bool, kBuiltins.size()> takes_{};
};

}  // namespace

std::string print_shader(const ir::Function& function, const WgslInterface& interface, const Target& target,
                         bool source_lines) {
  return Emitter(function, interface, target, source_lines).run();
}

}  // namespace kiln::codegen::wgsl
