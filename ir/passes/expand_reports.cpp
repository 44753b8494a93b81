#include "ir/passes/expand_reports.hpp"

#include <algorithm>

#include "ir/expr.hpp"
#include "ir/report_log.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Reports : public Rewriter {
 public:
  explicit Reports(const Function& function)
      : Rewriter(function), log_(function), buffer_(out().declare({.type = kU32, .name = "reports"})) {
    target().messages.clear();
  }

 private:
  void visit(Id id, const Node& node) override {
    if (info(node.op).effect != Effect::reports) {
      copy(id, node);
      return;
    }
    const ReportLog::Section& section = log_.section(node.op);
    const Expr record(out(), out().access(Op::atomic_add, buffer_, {word(section.count_word), word(1)}));
    out().when((record < section.capacity).id(), [&] {
      const Expr first = (record * section.record_words) + section.first_word;
      std::uint32_t offset = 0;
      for (const Id value : words_of(node)) out().access(Op::store, buffer_, {(first + offset++).id(), value});
    });
    ++site_;
  }

  Ids words_of(const Node& report) {
    Ids words{word(site_)};
    for (const Axis axis : {Axis::x, Axis::y, Axis::z}) words.push_back(out().position(Op::cube_pos, axis));
    words.push_back(out().position(Op::unit_pos, Axis::linear));
    for (const Id value : mapped(report.operands)) {
      const Type type = out().type(value);
      for (std::uint32_t index = 0; index < type.lanes; ++index) {
        const Expr lane(out(), out().emit(Op::extract, {value, word(index)}));
        const Expr bits = type.is_bool() ? lane : bitcast(lane, type.as_unsigned().scalar);
        words.push_back(cast(bits, Scalar::u32).id());
        if (type.width() == 64) words.push_back(cast(bits >> 32, Scalar::u32).id());
      }
    }
    return words;
  }

  Id word(std::uint32_t number) { return out().constant(kU32, number); }

  ReportLog log_;
  ResourceId buffer_;
  std::uint32_t site_ = 0;
};

}  // namespace

bool has_reports(const Function& function) {
  return std::ranges::any_of(function.nodes, [](const Node& node) { return info(node.op).effect == Effect::reports; });
}

Function expand_reports(const Function& function) { return has_reports(function) ? Reports(function).run() : function; }

}  // namespace kiln::ir
