#include "codegen/targets/cpu/plan/serial_loops.hpp"

#include <algorithm>

#include "codegen/targets/cpu/plan/shapes.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// A gather takes about as long as this many simple operations do for all lanes, one after another.
constexpr std::uint32_t kWorkPerGather = 5;
constexpr std::uint32_t kMaxLoopSize = 256;
constexpr std::uint64_t kMaxStep = 4;
constexpr std::uint64_t kBlockTrips = 4;

class Serialiser : public ir::Rewriter {
 public:
  Serialiser(const ir::Function& function, const Tiling& tiling, Transcript* transcript)
      : Rewriter(function),
        structure_(function),
        shapes_(find_shapes(function, structure_, tiling)),
        tiling_(tiling),
        transcript_(transcript) {}

 private:
  void visit(Id id, const ir::Node& node) override {
    if (node.op == Op::for_ && !inside_ && gains(id)) {
      if (transcript_ != nullptr)
        transcript_->remark(node.location, Remark::Kind::gather,
                            "each unit walks a range of its own, so the loop runs as scalar code, unit by unit");
      serialise(id, node);
    } else {
      copy(id, node);
    }
  }

  [[nodiscard]] bool gains(Id loop) const {
    if (structure_.last(loop) - structure_.position(loop) > kMaxLoopSize) return false;
    const ir::ForLoop counted(source(), source()[loop]);
    const ir::Bits step = counted.constant_step.value_or(0);
    if (counted.direction != ir::Direction::up || step == 0 || step > kMaxStep || shapes_[counted.end].is_uniform())
      return false;
    bool possible = true;
    bool walks = false;
    std::uint32_t gathers = 0;
    std::uint32_t work = 2;  // To test the counter and to step it.
    walk(source(), source()[loop].regions[0], [&](Id, const ir::Node& node) {
      possible &= can_run_alone(node);
      if (!is_access(node.op)) {
        work += info(node.op).effect == ir::Effect::control ? 0 : ir::cost(source(), node);
      } else if (shapes_[node.operands[0]].varying) {
        ++gathers;
        walks |= follows(node.operands[0], counted.counter);
      }
    });
    const ir::Ids inputs = varying_inputs(loop);
    possible &= std::ranges::none_of(inputs, [&](Id value) { return source()[value].type.is_line(); });
    return possible && walks && work <= gathers * kWorkPerGather;
  }

  [[nodiscard]] bool can_run_alone(const ir::Node& node) const {
    if (node.op == Op::load || node.op == Op::store) return source()[node.resource()].space != ir::Space::local;
    if (node.op == Op::unit_pos || node.op == Op::return_) return false;
    return is_pure(node.op) || info(node.op).effect == ir::Effect::control;
  }

  [[nodiscard]] bool follows(Id index, Id counter) const {
    return index == counter ||
           (source()[index].op == Op::add && std::ranges::count(source()[index].operands, counter) > 0);
  }

  [[nodiscard]] ir::Ids varying_inputs(Id loop) const {
    ir::Ids inputs;
    const auto note = [&](Id, const ir::Node& node) {
      for (const Id operand : node.operands) {
        const bool is_own = structure_.holds(loop, operand) || structure_.parent(operand) == loop;
        if (!is_own && !shapes_[operand].is_uniform() && std::ranges::count(inputs, operand) == 0)
          inputs.push_back(operand);
      }
    };
    note(loop, source()[loop]);
    walk(source(), source()[loop].regions[0], note);
    return inputs;
  }

  // for each active lane: results[lane] = loop(inputs[lane])
  void serialise(Id id, const ir::Node& node) {
    ir::Builder& b = out();
    const Id position = b.position(Op::unit_pos, tiling_.linear ? ir::Axis::linear : ir::Axis::x);
    const Id own_lane = b.emit(Op::bit_and, {position, b.constant(ir::kU32, tiling_.width - 1)});
    ir::Ids initial{b.emit(Op::plane_ballot, {b.boolean(true)})};
    for (const Id result : node.results) initial.push_back(b.constant(source()[result].type, 0));
    const Id outer = b.add_loop(initial);
    b.enter(target()[outer].regions[0]);
    ir::Ids carried = target().arguments(target()[outer]);
    const Id pending = carried[0];
    b.jump_if(b.emit(Op::eq, {pending, b.constant(ir::kU64, 0)}), Op::break_, {carried.begin() + 1, carried.end()});
    const Id lane = b.cast(b.emit(Op::trailing_zeros, {pending}), ir::Scalar::u32);

    const ir::Ids inputs = varying_inputs(id);
    const ir::Ids whole = mapped(inputs);
    for (const Id input : inputs) map(input, b.emit(Op::plane_broadcast, {mapped(input), lane}));
    inside_ = true;
    const Id tail = b.add_like(node, run_in_blocks(id, node));
    map(source().arguments(node), target().arguments(target()[tail]));
    visit_into(node.regions[0], target()[tail].regions[0]);
    for (const Id result : node.results) map(result, b.add_result(tail, source()[result].type));
    inside_ = false;
    map(inputs, whole);

    const Id is_own = b.emit(Op::eq, {own_lane, lane});
    carried[0] = b.emit(Op::bit_and, {pending, b.emit(Op::sub, {pending, b.constant(ir::kU64, 1)})});
    for (std::size_t slot = 0; slot < node.results.size(); ++slot) {
      carried[slot + 1] = b.emit(Op::select, {is_own, mapped(node.results[slot]), carried[slot + 1]});
    }
    b.emit(Op::continue_, carried);
    b.leave();
    for (const Id result : node.results) map(result, b.add_result(outer, source()[result].type));
  }

  // Whether `test` is the bounds check `counter < length` of an access that is indexed by the loop's counter.
  [[nodiscard]] bool bounds_counter(const ir::Node& test, const ir::ForLoop& loop) const {
    if (test.op != Op::lt || source()[test.operands[1]].op != Op::length) return false;
    const ir::Node& index = source()[test.operands[0]];
    return index.type == source()[loop.counter].type.as_unsigned() &&
           (test.operands[0] == loop.counter || (index.op == Op::cast && index.operands[0] == loop.counter));
  }

  // Emits a copy of the loop that is unrolled `kBlockTrips` times, in which one test replaces the exit tests and the
  // bounds checks on the counter. Returns the operands with which the plain loop runs the remaining iterations.
  ir::Ids run_in_blocks(Id id, const ir::Node& node) {
    const ir::Region& body = source()[node.regions[0]];
    const ir::ForLoop loop(source(), node);
    if (loop.may_overflow() || !structure_.exits(id).empty() || structure_.continues(id).size() != 1 ||
        source()[body.nodes.back()].op != Op::continue_) {
      return mapped(node.operands);
    }
    ir::Builder& b = out();
    const ir::Type type = loop.type;
    const ir::Type word = type.as_unsigned();
    Id limit = b.cast(b.emit(Op::max, {mapped(loop.end), b.constant(type, 0)}), word.scalar);
    for (const Id inner : body.nodes) {
      if (!bounds_counter(source()[inner], loop)) continue;
      limit = b.emit(Op::min, {limit, b.query(Op::length, source()[source()[inner].operands[1]].resource(), word)});
    }
    const Id stop =
        b.emit(Op::saturating_sub, {limit, b.constant(word, (kBlockTrips - 1) * source()[loop.step].immediate)});

    const Id blocks = b.add_loop(mapped(std::span(node.operands).first(body.arguments.size())));
    b.enter(target()[blocks].regions[0]);
    const ir::Ids arguments = target().arguments(target()[blocks]);
    map(body.arguments, arguments);
    b.jump_if(b.emit(Op::le, {stop, b.cast(mapped(loop.counter), word.scalar)}), Op::break_, arguments);
    for (std::uint64_t trip = 0; trip < kBlockTrips; ++trip) {
      for (const Id inner : std::span(body.nodes).first(body.nodes.size() - 1)) {
        if (bounds_counter(source()[inner], loop)) {
          map(inner, b.boolean(true));
        } else {
          visit_at(inner);
        }
      }
      map(loop.arguments, mapped(source()[body.nodes.back()].operands));
      map(loop.counter, b.emit(Op::add, {mapped(loop.counter), mapped(loop.step)}));
    }
    b.emit(Op::continue_, mapped(body.arguments));
    b.leave();
    ir::Ids rest;
    for (const Id argument : arguments) rest.push_back(b.add_result(blocks, b.type(argument)));
    for (const Id bound : {loop.end, loop.step}) rest.push_back(mapped(bound));
    return rest;
  }

  ir::Structure structure_;
  ir::NodeTable<Shape> shapes_;
  Tiling tiling_;
  Transcript* transcript_;
  bool inside_ = false;
};

}  // namespace

ir::Function serialise_loops(const ir::Function& function, const Tiling& tiling, Transcript* transcript) {
  return contains(function, Op::for_) ? Serialiser(function, tiling, transcript).run() : function;
}

}  // namespace kiln::codegen::cpu
