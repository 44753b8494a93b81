#include "codegen/emit/c_family/statements.hpp"

#include <algorithm>
#include <unordered_set>

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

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

}  // namespace

Statements::Statements(const ir::Function& function, Syntax syntax, Names names, bool source_lines)
    : function_(&function),
      plan_(function),
      names_(std::move(names)),
      out_(source_lines ? &function.files : nullptr, syntax.line_mark),
      values_(function.nodes.size()),
      syntax_(syntax) {}

std::vector<Term> Statements::operands_of(const ir::Node& node) const {
  std::vector<Term> operands;
  for (const Id operand : node.operands) operands.push_back(value(operand));
  return operands;
}

Term Statements::name(ir::Type type, const Expression& expression) {
  const std::string fresh = names_.fresh(type);
  out_.line("{} = {};", constant_declaration(type, fresh), expression.text);
  return {{fresh}};
}

void Statements::bind(Id id, Term term) {
  const bool stays = plan_.may_inline[id] && term.text.size() <= kMaxInlinedLength;
  values_[id] = {stays ? std::move(term) : name(type_of(id), term)};
}

std::string Statements::declare(Id bound, const Term* initial) {
  const std::string fresh = names_.fresh(type_of(bound));
  const std::string text = variable_declaration(type_of(bound), fresh);
  values_[bound] = {{{fresh}}};
  return initial == nullptr ? text : fmt::format("{} = {}", text, initial->text);
}

void Statements::write_conditional(std::string_view head, std::string_view statement) {
  if (syntax_.needs_braces) {
    out_.line("{} {{ {}; }}", head, statement);
  } else {
    out_.line("{} {};", head, statement);
  }
}

void Statements::write_guarded(const ir::Node& access, std::string_view statement) {
  if (access.guard() == Id::none) {
    out_.line("{};", statement);
  } else {
    write_conditional(fmt::format("if ({})", value(access.guard()).text), statement);
  }
}

void Statements::write_value(Id id, const ir::Node& node) {
  const auto lane = [&] { return function_->constant(node.operands[1]).value(); };
  // A lane that is to be used twice, or elsewhere, must not be an expression that was meant for one use.
  const auto lasting = [&](Id scalar) {
    const ir::Node& source = (*function_)[scalar];
    return plan_.may_inline[scalar] && !source.operands.empty() && source.op != Op::extract
               ? name(type_of(scalar), value(scalar))
               : value(scalar);
  };
  switch (node.op) {
    case Op::constant: values_[id].assign(node.type.lanes, literal(node.type.element(), node.immediate)); break;
    case Op::splat: values_[id].assign(node.type.lanes, lasting(node.operands[0])); break;
    case Op::extract: values_[id] = {values_[node.operands[0]][lane()]}; break;
    case Op::insert:
      values_[id] = values_[node.operands[0]];
      values_[id][lane()] = lasting(node.operands[2]);
      break;
    default: write_operation(id, node);
  }
}

void Statements::write_region(ir::RegionId region, Op implied, Id skipped) {
  for (const Id id : (*function_)[region].nodes) {
    const ir::Node& node = (*function_)[id];
    out_.set_location(node.location);
    if (id == skipped || (is_pure(node.op) && plan_.uses[id] == 0)) continue;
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
      write_value(id, node);
    }
  }
}

std::vector<Statements::Transfer> Statements::transfers_of(Id jump) const {
  const ir::Node& node = (*function_)[jump];
  if (node.operands.empty()) return {};
  const auto counted = plan_.for_loops.find(plan_.structure.target(jump));
  const std::span<const Id> receivers = plan_.structure.receivers(jump);
  std::vector<Transfer> transfers;
  for (std::size_t slot = 0; slot < receivers.size(); ++slot) {
    if (counted != plan_.for_loops.end() && counted->second.counter == receivers[slot]) continue;
    const Term& from = value(node.operands[slot]);
    if (from.text != value(receivers[slot]).text) transfers.push_back({receivers[slot], from});
  }
  return transfers;
}

void Statements::assign(std::vector<Transfer> transfers) {
  std::unordered_set<std::string_view> changed;
  for (Transfer& transfer : transfers) {
    if (mentions(transfer.from.text, changed)) transfer.from = name(type_of(transfer.to), transfer.from);
    changed.insert(value(transfer.to).text);
  }
  for (const Transfer& transfer : transfers) out_.line("{} = {};", value(transfer.to).text, transfer.from.text);
}

Id Statements::only_jump(ir::RegionId arm) const {
  const ir::Ids& nodes = (*function_)[arm].nodes;
  return nodes.size() == 1 ? nodes[0] : Id::none;
}

bool Statements::only_yields(ir::RegionId arm) const {
  return only_jump(arm) != Id::none && function_->terminator(arm).op == Op::yield;
}

void Statements::write_if(const ir::Node& node) {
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
        out_.reopen(syntax_.endless_loop,
                    fmt::format("while ({})", is_inverted ? condition.text : condition.negated().text));
    if (!is_loop_test) write_conditional(head, info(op).name);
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

void Statements::write_loop(Id id, const ir::Node& node) {
  const auto found = plan_.for_loops.find(id);
  const ir::CountedLoop* counted = found == plan_.for_loops.end() ? nullptr : &found->second;
  const bool counter_is_local = counted != nullptr && std::ranges::none_of(node.results, [&](Id result) {
                                  return plan_.continues_as[result] == counted->counter;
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
    if (plan_.continues_as[result] == Id::none) {
      out_.line("{};", declare(result, nullptr));
    } else {
      values_[result] = values_[plan_.continues_as[result]];
    }
  }
  if (syntax_.has_pragmas) out_.unroll_next(node.immediate);
  out_.open(counted == nullptr ? std::string(syntax_.endless_loop) : for_head(*counted, start));
  write_region(node.regions[0], Op::continue_, counted == nullptr ? Id::none : counted->test);
  out_.close();
}

std::string Statements::for_head(const ir::CountedLoop& counted, const std::string& start) {
  if (values_[counted.end].empty()) write_value(counted.end, (*function_)[counted.end]);
  const Term& counter = value(counted.counter);
  const std::string step =
      counted.constant_step == 1
          ? (syntax_.increments_after ? counter.text + "++" : "++" + counter.text)
          : fmt::format("{} += {}", counter.text, literal(type_of(counted.counter), counted.constant_step).text);
  return fmt::format("for ({}; {}; {})", start, binary(counter, "<", value(counted.end)).text, step);
}

}  // namespace kiln::codegen::c_family
