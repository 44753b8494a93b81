#include "codegen/targets/cpu/passes/row_walks.hpp"

#include <algorithm>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Expr;
using ir::Id;
using ir::Op;

constexpr std::uint32_t kWalkBlockBytes = 32;
constexpr std::uint32_t kMostTripsInBlock = 16;
constexpr std::uint32_t kMaxBlockSize = 400;  // In nodes.

class WalkUnroller : public ShapedRewriter {
 public:
  using ShapedRewriter::ShapedRewriter;

 private:
  void visit(Id id, const ir::Node& node) override {
    const std::uint32_t trips = node.op == Op::for_ ? choose_block(id, node) : 1;
    if (trips > 1) {
      unroll(id, node, trips);
    } else {
      copy(id, node);
    }
  }

  // How many bytes an access moves along its row in each trip, or 0 if it is no walk.
  [[nodiscard]] std::uint64_t pace_of(Id loop, const ir::Node& access) const {
    if (access.op != Op::load && access.op != Op::store) return 0;
    const ir::Resource& array = source()[access.resource()];
    const Shape& spacing = shape(access.operands[0]);
    if (array.space == ir::Space::local || array.type.is_line() || spacing.stride == 0 || spacing.stride == 1 ||
        spacing.stride == -1)
      return 0;
    const ir::ForLoop counted(source(), source()[loop]);
    const ir::LinearForm index(source(), access.operands[0]);
    const bool has_fixed_row = std::ranges::all_of(index.terms, [&](const auto& term) {
      return term.first == counted.counter || structure().is_outside(loop, term.first);
    });
    const ir::Bits scale = index.scale_of(counted.counter);
    return has_fixed_row && scale < kWalkBlockBytes ? scale * counted.constant_step.value_or(0) * array.type.bytes()
                                                    : 0;
  }

  [[nodiscard]] std::uint32_t choose_block(Id id, const ir::Node& node) const {
    const ir::ForLoop loop(source(), node);
    if (loop.type.width() < 32) return 1;
    const auto is_obstacle = [](const ir::Node& inner) {
      return is_loop(inner.op) || inner.op == Op::return_ || info(inner.op).effect == ir::Effect::barrier;
    };
    if (size(id) > kMaxBlockSize / 2 || loop.direction != ir::Direction::up || loop.constant_step >= kWalkBlockBytes ||
        !shape(loop.counter).is_uniform() || !shape(loop.end).is_uniform() ||
        !has_whole_trips(source(), structure(), id) || holds_any(source(), id, is_obstacle))
      return 1;
    std::uint64_t trips = 1;
    for (const Id inner : source()[node.regions[0]].nodes) {
      if (const std::uint64_t pace = pace_of(id, source()[inner])) trips = std::max(trips, kWalkBlockBytes / pace);
    }
    return static_cast<std::uint32_t>(
        std::bit_floor(std::min<std::uint64_t>({trips, kMostTripsInBlock, kMaxBlockSize / size(id)})));
  }

  void unroll(Id id, const ir::Node& node, std::uint32_t trips) {
    const ir::ForLoop loop(source(), node);
    const std::span<const Id> body = source()[node.regions[0]].nodes;
    const ir::Bits step = loop.constant_step.value_or(0);
    // A block runs only if the count after it is no greater than the end, so that count cannot overflow.
    const Expr stop = apply(Op::saturating_sub, value_of(loop.end), (trips * step) - 1);
    ir::Ids carried = mapped(loop.initial);
    carried.push_back(mapped(loop.begin));
    const Id blocks = out().add_for(carried, mapped(loop.begin), stop.id(), out().constant(loop.type, trips * step),
                                    {.is_wrapping = true});
    out().enter(target()[blocks].regions[0]);
    const ir::Ids arguments = target().arguments(target()[blocks]);
    const Expr first(out(), arguments.back());
    map(loop.arguments, arguments);
    for (std::uint32_t trip = 0; trip < trips; ++trip) {
      map(loop.counter, (first + (trip * step)).id());
      for (const Id inner : body.first(body.size() - 1)) visit_at(inner);
      map(loop.arguments, mapped(source()[body.back()].operands));
    }
    ir::Ids next = mapped(loop.arguments);
    next.push_back(out().emit(Op::add, {first.id(), ir::ForLoop(target(), target()[blocks]).step}));
    out().emit(Op::continue_, std::move(next));
    out().leave();
    for (Id& value : carried) value = out().add_result(blocks, out().type(value));
    const Id begin = carried.back();
    carried.pop_back();
    copy_rest(id, std::move(carried), begin);
  }
};

}  // namespace

ir::Function unroll_row_walks(const ir::Function& function, const Tiling& tiling) {
  return contains(function, Op::for_) ? WalkUnroller(function, tiling).run() : function;
}

}  // namespace kiln::codegen::cpu
