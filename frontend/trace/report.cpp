#include <kiln/frontend/trace/control.hpp>

#include "frontend/trace/tracer.hpp"

namespace kiln::detail {
namespace {

void report(ir::Op op, std::string_view text, std::initializer_list<Value> values, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  ir::Ids operands;
  for (const Value value : values) operands.push_back(tracer.value(value));
  std::vector<std::string>& messages = tracer.function().messages;
  if (messages.empty() || messages.back() != text) messages.emplace_back(text);
  tracer.out().emit(op, ir::kNone, std::move(operands), messages.size() - 1);
}

}  // namespace

void trace_print(std::string_view text, std::initializer_list<Value> values, SourceLine at) {
  report(ir::Op::print, text, values, at);
}

void trace_assertion(Use condition, std::string_view text, std::initializer_list<Value> values) {
  if (!Tracer::at(condition.at).options().has_assertions) return;
  const Handle branch = open_if({apply(ir::Op::bit_not, {condition.value}, condition.at), condition.at});
  report(ir::Op::fail, text, values, condition.at);
  close_arm(branch);
}

}  // namespace kiln::detail
