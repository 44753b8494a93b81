#include "codegen/expansions/clears.hpp"

#include <algorithm>

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// An array of up to this many scalars may well end up in registers, where a loop would only be in the way.
constexpr std::uint64_t kMaxShortScalars = 256;

// Some drivers limit the trips of a kernel's loops, so each trip does a good share of the work.
constexpr std::uint32_t kScalarsPerTrip = 64;

class Clears : public Rewriter {
 public:
  Clears(const Function& function, std::uint64_t max_kept_scalars, std::uint32_t scalars_per_trip)
      : Rewriter(function), max_kept_scalars_(max_kept_scalars), scalars_per_trip_(scalars_per_trip) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op == Op::clear && scalars_of(source()[node.resource()]) > max_kept_scalars_) {
      store_zeros(node.resource());
    } else {
      copy(id, node);
    }
  }

  static std::uint64_t scalars_of(const Resource& array) { return std::uint64_t{array.length} * array.type.lanes; }

  void store_zeros(ResourceId id) {
    const Resource& array = source()[id];
    const std::uint32_t per_trip = std::max(scalars_per_trip_ / array.type.lanes, 1U);
    const auto store_at = [&](Id index) { out().access(Op::store, id, {index, out().constant(array.type, 0)}); };
    out().repeat(array.length / per_trip, [&](Id trip) {
      const Expr first = per_trip == 1 ? Expr(out(), trip) : Expr(out(), trip) * per_trip;
      store_at(first.id());
      for (std::uint32_t offset = 1; offset < per_trip; ++offset) store_at((first + offset).id());
    });
    for (std::uint32_t index = array.length / per_trip * per_trip; index < array.length; ++index)
      store_at(out().constant(kU32, index));
  }

  std::uint64_t max_kept_scalars_;
  std::uint32_t scalars_per_trip_;
};

bool has_clears(const Function& function) { return contains(function, Op::clear); }

}  // namespace

Function expand_clears(const Function& function) {
  return has_clears(function) ? Clears(function, 0, 1).run() : function;
}

Function expand_long_clears(const Function& function) {
  return has_clears(function) ? Clears(function, kMaxShortScalars, kScalarsPerTrip).run() : function;
}

}  // namespace kiln::ir
