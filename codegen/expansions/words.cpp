#include "codegen/expansions/words.hpp"

#include <vector>

#include "codegen/expansions/retry.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// What an array would hold if it were alone in its home.
Type stored_type(const Resource& array, bool is_aligned) {
  const Type type = array.type;
  if (type.width() == 32 && (type.lanes == 2 || type.lanes == 4) && is_aligned) return type;
  const bool is_packed = array.space == Space::buffer || array.space == Space::shared;
  return is_packed && type.width() < 32 ? kU32 : type.element();
}

Type common_type(Type a, Type b) {
  if (a.is_none() || a == b) return b;
  return a.scalar == b.scalar ? b.element() : kU32;
}

// One access, as accesses to the elements of its home.
class Access {
 public:
  // `first` counts scalars of the type that the kernel sees.
  Access(Builder& out, ResourceId home, Type type, Expr first, Id guard, bool is_aligned)
      : out_(&out),
        home_(home),
        type_(type),
        is_words_(out.function()[home].type.scalar != type.scalar),
        per_word_(4 / type.scalar_bytes()),
        owns_words_(is_aligned && type.bytes() % 4 == 0),
        first_(first),
        guard_(guard) {}

  [[nodiscard]] Id load() const {
    if (!type_.is_line()) return load_lane(0).id();
    Id line = out_->constant(type_, 0);
    for (std::uint32_t lane = 0; lane < type_.lanes; ++lane)
      line = out_->emit(Op::insert, {line, out_->constant(kU32, lane), load_lane(lane).id()});
    return line;
  }

  void store(Id value) const {
    std::vector<Expr> lanes;
    for (std::uint32_t lane = 0; lane < type_.lanes; ++lane)
      lanes.emplace_back(*out_, type_.is_line() ? out_->emit(Op::extract, {value, out_->constant(kU32, lane)}) : value);
    if (is_words_ && per_word_ > 1 && owns_words_) {
      store_whole_words(lanes);
    } else {
      for (std::uint32_t lane = 0; lane < type_.lanes; ++lane) store_lane(lane, lanes[lane]);
    }
  }

  [[nodiscard]] Id update(Op op, std::span<const Id> values) const {
    const bool needs_sign = is_words_ && (op == Op::atomic_min || op == Op::atomic_max);
    Ids operands{first_.id()};
    for (const Id value : values) operands.push_back(is_words_ && !needs_sign ? out_->cast(value, Scalar::u32) : value);
    if (guard_ != Id::none) operands.push_back(guard_);
    const Id old = needs_sign ? retry_atomic(*out_, op, home_, operands) : out_->access(op, home_, operands);
    return out_->cast(old, type_.scalar);
  }

 private:
  Expr at(Op op, Expr index, Id value = Id::none) const {  // NOLINT(*-use-nodiscard): a store gives nothing.
    Ids operands{index.id()};
    for (const Id further : {value, guard_}) {
      if (further != Id::none) operands.push_back(further);
    }
    return {*out_, out_->access(op, home_, std::move(operands))};
  }

  [[nodiscard]] Expr word_of(std::uint32_t lane) const {
    return owns_words_ ? (first_ / per_word_) + (lane / per_word_) : (first_ + lane) / per_word_;
  }

  [[nodiscard]] Expr shift_of(std::uint32_t lane) const {
    return (owns_words_ ? like(first_, lane) : first_ + lane) % per_word_ * (32 / per_word_);
  }

  [[nodiscard]] Expr bits_of(Expr narrow) const { return cast(cast(narrow, type_.as_unsigned().scalar), Scalar::u32); }

  [[nodiscard]] Expr load_lane(std::uint32_t lane) const {
    if (!is_words_ || per_word_ == 1) return bitcast(at(Op::load, first_ + lane), type_.scalar);
    if (per_word_ == 0) {
      const Expr index = (first_ + lane) * 2;
      const Expr low = cast(at(Op::load, index), Scalar::u64);
      return bitcast(low | (cast(at(Op::load, index + 1), Scalar::u64) << 32), type_.scalar);
    }
    const Expr word = at(Op::load, word_of(lane));
    return cast(cast(word >> shift_of(lane), type_.as_unsigned().scalar), type_.scalar);
  }

  void store_lane(std::uint32_t lane, Expr value) const {
    if (!is_words_ || per_word_ == 1) {
      const Expr index = first_ + lane;
      at(Op::store, index, (is_words_ ? bitcast(value, Scalar::u32) : value).id());
    } else if (per_word_ == 0) {
      const Expr index = (first_ + lane) * 2;
      const Expr bits = bitcast(value, Scalar::u64);
      at(Op::store, index, cast(bits, Scalar::u32).id());
      const Expr high = cast(bits >> 32, Scalar::u32);
      at(Op::store, index + 1, high.id());
    } else {
      // Only the bits that must end as zero are cleared, so storing what is already there changes nothing meanwhile.
      const Expr word = word_of(lane);
      const Expr shift = shift_of(lane);
      const Expr bits = bits_of(value);
      at(Op::atomic_and, word, (~((bits ^ type_.as_unsigned().all_ones()) << shift)).id());
      at(Op::atomic_or, word, (bits << shift).id());
    }
  }

  void store_whole_words(std::span<const Expr> lanes) const {
    for (std::uint32_t lane = 0; lane < lanes.size(); lane += per_word_) {
      Expr word = bits_of(lanes[lane]);
      for (std::uint32_t part = 1; part < per_word_; ++part)
        word = word | (bits_of(lanes[lane + part]) << (32 / per_word_ * part));
      at(Op::store, word_of(lane), word.id());
    }
  }

  Builder* out_;
  ResourceId home_;
  Type type_;
  bool is_words_;
  std::uint32_t per_word_;  // 0 for numbers of two words.
  bool owns_words_;         // No other line has a part in them.
  Expr first_;
  Id guard_;
};

class Words : public Rewriter {
 public:
  Words(const Function& function, const ResourceTable<ArrayPlacement>& placements, bool has_starts)
      : Rewriter(function), placements_(&placements), starts_(function.resources.size(), Id::none) {
    ResourceTable<Type> stored(function.resources.size());
    walk(function, [&](Id, const Node& node) {
      if (!is_access(node.op)) return;
      const auto [home, is_aligned] = placements[node.resource()];
      stored[home] = common_type(stored[home], stored_type(function[node.resource()], is_aligned));
    });
    for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
      const ResourceId id{index};
      if (const Type type = stored[id]; !type.is_none()) {
        target()[id].length = static_cast<std::uint32_t>((function[id].bytes() + type.bytes() - 1) / type.bytes());
        target()[id].type = type;
      }
      if (has_starts && function[id].space == Space::buffer)
        starts_[id] = out().query(Op::read, out().declare({.space = Space::scalar, .type = kU32}), kU32);
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    if (!is_access(node.op)) {
      copy(id, node);
      return;
    }
    const auto [home, is_aligned] = (*placements_)[node.resource()];
    const Type type = source()[node.resource()].type;
    const bool keeps_type = target()[home].type == type;
    Ids operands = mapped(node.operands);
    Expr first = cast({out(), operands[0]}, Scalar::u32);
    if (!keeps_type) first = first * type.lanes;
    if (const Id start = starts_[node.resource()]; start != Id::none)
      first = first + (keeps_type && type.is_line() ? Expr(out(), start) / type.lanes : Expr(out(), start));
    if (keeps_type) {
      operands[0] = first.id();
      map(id, out().access(node.op, home, std::move(operands)));
      return;
    }
    const Access access(out(), home, type, first, node.guard() == Id::none ? Id::none : operands.back(), is_aligned);
    if (node.op == Op::store) {
      access.store(operands[1]);
    } else {
      map(id, is_atomic(node.op) ? access.update(node.op, std::span(operands).subspan(1, arity(node.op) - 1))
                                 : access.load());
    }
  }

  const ResourceTable<ArrayPlacement>* placements_;
  ResourceTable<Id> starts_;
};

}  // namespace

Function expand_to_words(const Function& function, const ResourceTable<ArrayPlacement>& placements, bool has_starts) {
  return Words(function, placements, has_starts).run();
}

}  // namespace kiln::ir
