#include "codegen/targets/cpu/emit/access.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/targets/cpu/emit/atomics.hpp"
#include "codegen/targets/cpu/emit/memory.hpp"
#include "codegen/targets/cpu/remarks.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::Value;

class Access {
 public:
  Access(Group& group, Id id, std::uint32_t part)
      : group_(&group),
        b_(&group.builder()),
        lanes_(&group.lanes()),
        memory_(group.frame(), group.lanes()),
        node_(&group.plan().function[id]),
        resource_(&group.plan().function[node_->resource()]),
        id_(id),
        part_(part),
        // Without barriers a plane is done with its local arrays before the next group starts.
        array_(group.frame().array(node_->resource(),
                                   group.plan().schedule.has_barriers() ? group.plane(part) : b_->getInt64(part))) {}

  Value* emit() {
    if (node_->op == Op::clear) return clear();
    if (is_atomic(node_->op)) return update(*lanes_, atomic());
    if (group_->plan().prefetched[id_] && !is_streamed()) prefetch_next_turn(*group_, id_, part_, first_pointer());
    if (node_->op == Op::store) return store();
    Value* loaded = shape(id_).varying ? load_varying() : load_uniform();
    auto* plain = llvm::dyn_cast<llvm::LoadInst>(loaded);
    if (plain != nullptr && resource_->read_only && group_->plan().exclusive[node_->resource()])
      plain->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_->getContext(), {}));
    return type().is_bool() ? b_->CreateIsNotNull(loaded) : loaded;
  }

  [[nodiscard]] Atomic atomic() const {
    const bool compares = node_->op == Op::atomic_compare_swap;
    return {.op = node_->op,
            .at = addresses(),
            .values = wide(node_->operands[compares ? 2 : 1]),
            .expected = compares ? wide(node_->operands[1]) : nullptr,
            .is_owned = resource_->space == ir::Space::shared,
            .gives_result = group_->plan().uses[id_] > 0};
  }

  // Makes the atomic on the thread's private copy of the buffer, if there is one.
  Value* update(const Lanes& lanes, const Atomic& direct) const {
    const auto emit = [&](const Atomic& atomic) { return emit_atomic(group_->frame(), lanes, atomic); };
    Value* copy = group_->frame().private_copies[node_->resource()];
    if (copy == nullptr) return emit(direct);
    Atomic deferred = direct;
    deferred.at.array = copy;
    deferred.is_owned = true;
    return memory_.either(b_->CreateIsNotNull(copy), [&] { return emit(deferred); }, [&] { return emit(direct); });
  }

 private:
  [[nodiscard]] const Shape& shape(Id value) const { return group_->plan().shapes[value]; }
  [[nodiscard]] ir::Type type() const { return resource_->type; }
  [[nodiscard]] bool is_local() const { return resource_->space == ir::Space::local; }
  [[nodiscard]] bool is_streamed() const { return group_->plan().streamed[node_->resource()]; }
  [[nodiscard]] Id index() const { return node_->operands[0]; }
  [[nodiscard]] Value* wide(Id value) const { return group_->wide(value, part_); }
  [[nodiscard]] Value* first_pointer() const { return memory_.pointer(array_, type(), group_->held(index(), part_)); }

  // For an access whose guard is uniform. An idle plane's index may be anything.
  [[nodiscard]] Value* is_enabled(ir::Level level) const {
    Value* active = group_->is_active(part_, level);
    return node_->guard() == Id::none ? active : b_->CreateAnd(active, group_->held(node_->guard(), part_));
  }

  // Loads one element for the whole plane. In a loop the guard is a branch and not a select of the address, which keeps
  // it out of the dependency chain from one load to the next.
  [[nodiscard]] Value* load_uniform() const {
    const Plan& plan = group_->plan();
    const Id loop = enclosing_loop(plan.function, plan.structure, id_);
    Value* enabled = is_enabled(shape(id_).level);
    if (group_->size() > 1 || loop == Id::none) return memory_.load_one(first_pointer(), type(), enabled);
    return memory_.either(
        enabled, [&] { return memory_.load_one(first_pointer(), type(), b_->getTrue()); },
        [&] { return llvm::Constant::getNullValue(memory_.stored_type(type())); });
  }

  [[nodiscard]] Addresses addresses() const {
    Addresses at = group_->addresses(index(), part_);
    at.array = array_;
    at.element = type();
    if (node_->guard() != Id::none) at.mask = b_->CreateAnd(at.mask, wide(node_->guard()));
    if (!is_local()) return at;
    Value* width = b_->getInt32(lanes_->width());
    at.indices = b_->CreateAdd(b_->CreateMul(at.indices, lanes_->repeat(width)), lanes_->ramp(width->getType()));
    at.first = b_->CreateMul(at.first, width);
    at.stride = shape(index()).is_uniform() ? std::optional(1) : std::nullopt;
    return at;
  }

  // Indices such as `i / 2` or `max(i - 1, 0)` are not consecutive, but nearly always lie within one vector's length of
  // the first. A vector move and a permutation then replace the gather.
  [[nodiscard]] Value* load_varying() const {
    const Shape& spacing = shape(index());
    const ir::Node& formula = group_->plan().function[index()];
    // The indices of `i ^ distance` fill an aligned window.
    const bool swaps =
        formula.op == Op::bit_xor && (shape(formula.operands[0]).stride == 1 || shape(formula.operands[1]).stride == 1);
    // A clamp binds in many of the planes that the edge's copy runs, and in every cube that uses a shared array.
    const bool often_clamps = group_->plan().effort == Effort::compact || resource_->space == ir::Space::shared;
    const bool may_be_near = swaps || spacing.stride == 0 || (spacing.stride == 1 && often_clamps);
    const auto general = [&](const Addresses& at) { return memory_.load(at); };
    if (!may_be_near || !spacing.varying || is_local() || !memory_.can_permute(type()))
      return dense_if_possible(general);
    group_->frame().note("permuted windows");
    const Addresses at = addresses();
    Value* start =
        swaps
            ? b_->CreateAnd(at.first, llvm::ConstantInt::getSigned(at.first->getType(), -std::int64_t{lanes_->width()}))
            : at.first;
    Value* places = b_->CreateSub(at.indices, lanes_->repeat(start));
    Value* are_near = b_->CreateICmpULT(places, llvm::ConstantInt::get(places->getType(), lanes_->width()));
    const auto near = [&] {
      Addresses window = at;
      window.stride = 1;
      window.first = start;
      window.indices = b_->CreateAdd(lanes_->repeat(start), lanes_->ramp(at.first->getType()));
      window.mask = b_->CreateICmpULT(window.indices,
                                      lanes_->repeat(group_->frame().length(node_->resource(), at.first->getType())));
      Value* picked = memory_.permute(memory_.load(window), places);
      return b_->CreateSelect(at.mask, picked, llvm::Constant::getNullValue(picked->getType()));
    };
    return memory_.either(lanes_->every(b_->CreateOr(are_near, b_->CreateNot(at.mask))), near,
                          [&] { return general(at); });
  }

  // An index such as `i % n` or `min(i, n)` is consecutive in nearly every plane. For those, this tests the indices at
  // run time, and uses a vector move if they are consecutive.
  Value* dense_if_possible(llvm::function_ref<Value*(const Addresses&)> access) const {
    const Addresses at = addresses();
    const Shape& spacing = shape(index());
    if (!spacing.varying || spacing.stride != (is_local() ? 0 : 1)) {
      remark_on_move(group_->plan(), *node_, at.stride, memory_.move_for(at, node_->op == Op::store));
      return access(at);
    }
    Addresses dense = at;
    dense.stride = 1;
    dense.indices = b_->CreateAdd(lanes_->repeat(at.first), lanes_->ramp(at.first->getType()));
    return memory_.either(has_indices(at, dense.indices), [&] { return access(dense); }, [&] { return access(at); });
  }

  [[nodiscard]] Value* has_indices(const Addresses& at, Value* indices) const {
    Value* same = b_->CreateICmpEQ(at.indices, indices);
    return lanes_->every(b_->CreateOr(same, b_->CreateNot(at.mask)));
  }

  void store_plane(const Addresses& at, Value* vector) const {
    if (is_streamed()) {
      store_streamed(group_->frame(), *lanes_, at, vector);
    } else {
      memory_.store(at, vector);
    }
  }

  [[nodiscard]] Value* stored(Value* value) const {
    return type().is_bool() ? b_->CreateZExt(value, value->getType()->getWithNewBitWidth(8)) : value;
  }

  // Whether an index comes from an atomic on one counter, as when units append to a list.
  [[nodiscard]] bool follows_ticket(Id value, int depth = 3) const {
    const ir::Node& node = group_->plan().function[value];
    if (node.op == Op::atomic_add) return shape(node.operands[0]).is_uniform();
    const bool keeps_order = node.op == Op::add || node.op == Op::bit_and || node.op == Op::cast;
    return depth > 0 && keeps_order &&
           std::ranges::any_of(node.operands, [&](Id part) { return follows_ticket(part, depth - 1); });
  }

  // The active lanes of such an index are usually consecutive, so they can be packed together and stored as a vector.
  Value* store_packed_if_possible(Value* vector) const {
    group_->frame().note("packed stores");
    const Addresses at = addresses();
    Addresses packed = at;
    Value* indices = memory_.compress(at.indices, at.mask);
    Value* count = b_->CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes_->bits(at.mask));
    packed.first = lanes_->unit(indices, 0);
    packed.stride = 1;
    packed.indices = b_->CreateAdd(lanes_->repeat(packed.first), lanes_->ramp(packed.first->getType()));
    packed.mask =
        b_->CreateICmpULT(lanes_->ramp(b_->getInt32Ty()), lanes_->repeat(b_->CreateZExt(count, b_->getInt32Ty())));
    const auto store_at = [&](const Addresses& where, Value* values) -> Value* {
      memory_.store(where, values);
      return nullptr;
    };
    return memory_.either(
        has_indices(packed, indices), [&] { return store_at(packed, memory_.compress(vector, at.mask)); },
        [&] { return store_at(at, vector); });
  }

  Value* store() const {
    const Id value = node_->operands[1];
    const bool one_address = !is_local() && shape(index()).is_uniform();
    if (!one_address || (type().is_line() && !shape(value).is_uniform())) {
      Value* vector = stored(wide(value));
      if (!is_local() && memory_.can_compress(type()) && memory_.can_compress(group_->plan().function[index()].type) &&
          follows_ticket(index()))
        return store_packed_if_possible(vector);
      return dense_if_possible([&](const Addresses& at) -> Value* {
        store_plane(at, vector);
        return nullptr;
      });
    }
    const Addresses at = addresses();
    Value* chosen = group_->held(value, part_);
    if (!shape(value).is_uniform()) {
      // All lanes store to one address, so any active one may win. The last is chosen, as in a loop over the units.
      Value* idle =
          b_->CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, b_->CreateOr(lanes_->bits(at.mask), 1), b_->getTrue());
      chosen =
          b_->CreateExtractElement(wide(value), b_->CreateSub(b_->getIntN(lanes_->width(), lanes_->width() - 1), idle));
    }
    const bool uniform_guard = node_->guard() == Id::none || shape(node_->guard()).is_uniform();
    memory_.store_one(first_pointer(), type(), stored(chosen),
                      uniform_guard ? is_enabled(ir::Level::plane) : lanes_->any(at.mask));
    return nullptr;
  }

  Value* clear() const {
    Value* mask = group_->mask.parts[part_];
    const auto whole = [&]() -> Value* {
      b_->CreateMemSet(array_, b_->getInt8(0), resource_->bytes() * lanes_->width(),
                       llvm::Align(type().scalar_bytes()));
      return nullptr;
    };
    return memory_.either(lanes_->every(mask), whole, [&] { return clear_lanes(mask); });
  }

  Value* clear_lanes(Value* mask) const {
    Frame& frame = group_->frame();
    llvm::Type* word = b_->getInt32Ty();
    Value* next = frame.add_variable(word);
    llvm::BasicBlock* body = frame.add_block("clear");
    llvm::BasicBlock* done = frame.add_block("cleared");
    b_->CreateStore(b_->getInt32(0), next);
    frame.fall_into(body);
    Value* first = b_->CreateLoad(word, next);
    memory_.store({array_, type(), b_->CreateAdd(lanes_->repeat(first), lanes_->ramp(word)), first, 1, mask},
                  llvm::Constant::getNullValue(memory_.stored_type(type(), lanes_->width())));
    Value* after = b_->CreateAdd(first, b_->getInt32(lanes_->width()));
    b_->CreateStore(after, next);
    b_->CreateCondBr(b_->CreateICmpULT(after, b_->getInt32(resource_->length * lanes_->width())), body, done);
    frame.start(done);
    return nullptr;
  }

  Group* group_;
  LlvmBuilder* b_;
  const Lanes* lanes_;
  Memory memory_;
  const ir::Node* node_;
  const ir::Resource* resource_;
  Id id_;
  std::uint32_t part_;
  Value* array_;
};

}  // namespace

Value* emit_access(Group& group, Id id, std::uint32_t part) { return Access(group, id, part).emit(); }

void emit_atomic_of_group(Group& group, Id id) {
  LlvmBuilder& b = group.builder();
  const std::uint32_t width = group.lanes().width();
  Parts values;
  Parts masks;
  Atomic all{};
  for (std::uint32_t part = 0; part < group.size(); ++part) {
    all = Access(group, id, part).atomic();
    values.push_back(all.values);
    masks.push_back(all.at.mask);
  }
  all.values = llvm::concatenateVectors(b, values);
  all.at.mask = llvm::concatenateVectors(b, masks);
  Value* old = Access(group, id, 0).update(Lanes(b, width * group.size()), all);
  for (std::uint32_t part = 0; part < group.size(); ++part)
    values[part] = old == nullptr ? nullptr : Lanes(b, group.size()).unit(old, part);
  group.define(id, std::move(values));
}

}  // namespace kiln::codegen::cpu
