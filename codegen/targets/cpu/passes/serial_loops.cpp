#include "codegen/targets/cpu/passes/serial_loops.hpp"

#include <algorithm>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// A gather takes about as long as this many simple operations do for all lanes, one after another.
constexpr std::uint32_t kWorkPerGather = 5;
constexpr std::uint32_t kMaxLoopSize = 256;
constexpr std::uint64_t kMaxStep = 4;
constexpr std::uint64_t kBlockTrips = 4;

constexpr std::uint32_t kMaxFlattenedWork = 24;

class Serialiser : public ShapedRewriter {
 public:
  Serialiser(const ir::Function& function, const Tiling& tiling, Transcript* transcript)
      : ShapedRewriter(function, tiling), transcript_(transcript) {}

 private:
  void visit(Id id, const ir::Node& node) override {
    if (node.op == Op::for_ && !inside_ && gains(id)) {
      if (transcript_ != nullptr)
        transcript_->remark(node.location, Remark::Kind::gather,
                            "each unit walks a range of its own, so the loop runs as scalar code, unit by unit");
      serialise(id, node);
    } else if (node.op == Op::if_ && inside_ && is_worth_flattening(node)) {
      flatten(node);
    } else {
      copy(id, node);
    }
  }

  // Whether an `if` does nothing but a few stores. In scalar code its branch follows the data, and is often
  // mispredicted.
  [[nodiscard]] bool is_worth_flattening(const ir::Node& branch) const {
    std::uint32_t work = 0;
    for (const ir::RegionId arm : branch.regions) {
      for (const Id id : source()[arm].nodes) {
        const ir::Node& node = source()[id];
        if (!is_pure(node.op) && node.op != Op::store && node.op != Op::yield) return false;
        work += node.op == Op::store ? kWorkPerGather : ir::cost(source(), node);
      }
    }
    return branch.results.empty() && work <= kMaxFlattenedWork && !shape(branch.operands[0]).is_uniform();
  }

  // Runs both arms, with the condition as a guard of their stores.
  void flatten(const ir::Node& branch) {
    const ir::Expr test = value_of(branch.operands[0]);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      const ir::Expr taken = arm == 0 ? test : !test;
      for (const Id id : source()[branch.regions[arm]].nodes) {
        const ir::Node& node = source()[id];
        if (is_pure(node.op)) visit_at(id);
        if (node.op != Op::store) continue;
        out().set_location(node.location);
        const ir::Expr guard = node.guard() == Id::none ? taken : taken & value_of(node.guard());
        out().access(Op::store, node.resource(), {mapped(node.operands[0]), mapped(node.operands[1]), guard.id()});
      }
    }
  }

  [[nodiscard]] bool gains(Id loop) const {
    if (size(loop) > kMaxLoopSize) return false;
    const ir::ForLoop counted(source(), source()[loop]);
    const ir::Bits step = counted.constant_step.value_or(0);
    if (counted.direction != ir::Direction::up || step == 0 || step > kMaxStep || shape(counted.end).is_uniform())
      return false;
    bool possible = true;
    bool walks = false;
    std::uint32_t gathers = 0;
    std::uint32_t work = 2;  // To test the counter and to step it.
    walk(source(), source()[loop].regions[0], [&](Id, const ir::Node& node) {
      possible &= can_run_alone(node);
      if (!is_access(node.op)) {
        const bool is_free =
            info(node.op).effect == ir::Effect::control ||
            (node.op == Op::cast && node.type.is_integer() && source()[node.operands[0]].type.is_integer());
        work += is_free ? 0 : ir::cost(source(), node);
      } else if (shape(node.operands[0]).varying) {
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
    const ir::Bits scale = ir::LinearForm(source(), index).scale_of(counter);
    return scale > 0 && scale <= kMaxStep;
  }

  [[nodiscard]] ir::Ids varying_inputs(Id loop) const {
    ir::Ids inputs;
    const auto note = [&](Id, const ir::Node& node) {
      for (const Id operand : node.operands) {
        if (structure().is_outside(loop, operand) && !shape(operand).is_uniform() &&
            std::ranges::count(inputs, operand) == 0)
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
    const Id own_lane = ShapedRewriter::lane().id();
    const ir::Ids inputs = varying_inputs(id);
    const ir::Ids whole = mapped(inputs);
    // Each lane's inputs are fetched a trip early. The inner loop's exit is usually mispredicted, and the next lane
    // can then start at once. The last trip asks for lane 64, which the emitter wraps, and its answer is not used.
    const auto fetch_first = [&](Id lanes, ir::Ids& into) {
      const Id first = b.cast(b.emit(Op::trailing_zeros, {lanes}), ir::Scalar::u32);
      for (const Id value : whole) into.push_back(b.emit(Op::plane_broadcast, {value, first}));
    };
    ir::Ids initial{b.emit(Op::plane_ballot, {b.boolean(true)})};
    for (const Id result : node.results) initial.push_back(b.constant(source()[result].type, 0));
    const std::size_t first_input = initial.size();
    fetch_first(initial[0], initial);
    const Id outer = b.add_loop(initial);
    b.enter(target()[outer].regions[0]);
    ir::Ids carried = target().arguments(target()[outer]);
    map(inputs, std::span(carried).subspan(first_input));
    carried.resize(first_input);
    const Id pending = carried[0];
    b.jump_if(b.emit(Op::eq, {pending, b.constant(ir::kU64, 0)}), Op::break_, {carried.begin() + 1, carried.end()});
    const Id lane = b.cast(b.emit(Op::trailing_zeros, {pending}), ir::Scalar::u32);
    carried[0] = b.emit(Op::bit_and, {pending, b.emit(Op::sub, {pending, b.constant(ir::kU64, 1)})});
    fetch_first(carried[0], carried);

    inside_ = true;
    const Id tail = b.add_like(node, run_in_blocks(id, node));
    map(source().arguments(node), target().arguments(target()[tail]));
    visit_into(node.regions[0], target()[tail].regions[0]);
    for (const Id result : node.results) map(result, b.add_result(tail, source()[result].type));
    inside_ = false;
    map(inputs, whole);

    const Id is_own = b.emit(Op::eq, {own_lane, lane});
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
    if (loop.may_overflow() || !has_whole_trips(source(), structure(), id)) return mapped(node.operands);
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

  Transcript* transcript_;
  bool inside_ = false;
};

}  // namespace

ir::Function serialise_loops(const ir::Function& function, const Tiling& tiling, Transcript* transcript) {
  return contains(function, Op::for_) ? Serialiser(function, tiling, transcript).run() : function;
}

}  // namespace kiln::codegen::cpu
