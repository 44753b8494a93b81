#include "codegen/targets/cpu/plan/bundles.hpp"

#include <algorithm>
#include <bit>

#include "ir/analysis/linear.hpp"
#include "ir/passes/insert_bounds_checks.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// Up to this stride, whole vectors are moved and shuffled. Beyond it, moving each unit's piece takes fewer shuffles.
constexpr std::int64_t kMaxDenseStride = 4;

// These keep the search linear in the size of a kernel.
constexpr std::size_t kMostOpenRuns = 32;
constexpr std::size_t kLongestRun = 128;

class BundleFinder {
 public:
  BundleFinder(const ir::Function& function, const ir::NodeTable<Shape>& shapes,
               const ir::ResourceTable<bool>& exclusive, std::uint32_t width, std::uint32_t piece_bytes)
      : function_(&function), shapes_(&shapes), exclusive_(&exclusive), width_(width), piece_bytes_(piece_bytes) {}

  std::deque<Bundle> run() && {
    for (const ir::Region& region : function_->regions) {
      for (const Id id : region.nodes) {
        pass(id, true);
        if (is_eligible((*function_)[id])) add(id);
      }
    }
    return std::move(found_);
  }

 private:
  struct Placed {
    Id access;
    std::int64_t offset;
    std::size_t order;
  };

  // Accesses of one kind to one array, whose indices differ by constants, and that could all be made at one point.
  struct Run {
    Op op;
    ir::ResourceId array;
    ir::LinearForm form;
    std::vector<Placed> accesses{};
    // The offsets that cannot join: its own, and those of stores that a load would pass.
    std::vector<std::int64_t> taken{};
  };

  [[nodiscard]] bool is_eligible(const ir::Node& node) const {
    if (node.op != Op::load && node.op != Op::store) return false;
    const ir::Resource& array = (*function_)[node.resource()];
    const std::optional<std::int64_t> stride = (*shapes_)[node.operands[0]].stride;
    return array.space != ir::Space::local && !array.type.is_line() && !array.type.is_bool() &&
           (!stride || *stride > 1 || *stride < -kMaxDenseStride) &&
           (node.guard() == Id::none || has_bounds_check(*function_, node));
  }

  // Ends the runs that cannot be continued after this node. `is_in_region` is false within a nested `if` or loop.
  void pass(Id id, bool is_in_region, bool is_in_loop = false) {
    const ir::Node& node = (*function_)[id];
    if (open_.empty() || is_pure(node.op)) return;
    const bool leaves =
        is_jump(node.op) && (is_in_region || node.op == Op::return_ || (node.op != Op::yield && !is_in_loop));
    if (leaves || info(node.op).effect == ir::Effect::barrier) {
      close_if([](const Run&) { return true; });
    } else if (is_access(node.op)) {
      const ir::LinearForm index(*function_, node.operands[0]);
      close_if([&](const Run& run) { return conflicts(run, node, index); });
      for (Run& run : open_) {
        if (run.op == Op::load && node.op != Op::load && run.array == node.resource())
          run.taken.push_back(index.offset);
      }
    }
    for (const ir::RegionId region : node.regions) {
      for (const Id inner : (*function_)[region].nodes) pass(inner, false, is_in_loop || is_loop(node.op));
    }
  }

  [[nodiscard]] bool conflicts(const Run& run, const ir::Node& access, const ir::LinearForm& index) const {
    if (run.op == Op::load && access.op == Op::load) return false;
    if (access.resource() != run.array) return !(*exclusive_)[run.array] && !(*exclusive_)[access.resource()];
    return index.terms != run.form.terms || (run.op == Op::store && std::ranges::count(run.taken, index.offset) > 0);
  }

  void add(Id id) {
    const ir::Node& node = (*function_)[id];
    const ir::LinearForm index(*function_, node.operands[0]);
    const auto is_own = [&](const Run& run) {
      return run.op == node.op && run.array == node.resource() && run.form.terms == index.terms;
    };
    close_if([&](const Run& run) {
      return open_.size() >= kMostOpenRuns || run.taken.size() >= kLongestRun ||
             (is_own(run) && std::ranges::count(run.taken, index.offset) > 0);
    });
    const auto own = std::ranges::find_if(open_, is_own);
    Run& run = own != open_.end() ? *own : open(node, index);
    run.accesses.push_back({id, index.offset, run.accesses.size()});
    run.taken.push_back(index.offset);
  }

  // The stores of a run that is still open may be put off until after a new run's loads.
  Run& open(const ir::Node& access, const ir::LinearForm& index) {
    Run opened{access.op, access.resource(), index};
    for (const Run& run : open_) {
      if (run.op == Op::store && run.array == opened.array) opened.taken = run.taken;
    }
    return open_.emplace_back(std::move(opened));
  }

  template <class Ends>
  void close_if(const Ends& ends) {
    const auto ended = std::ranges::stable_partition(open_, [&](const Run& run) { return !ends(run); });
    for (Run& run : ended) cut(run);
    open_.erase(ended.begin(), ended.end());
  }

  // Cuts a run into bundles, from its lowest address up.
  void cut(Run& run) {
    std::ranges::sort(run.accesses, {}, &Placed::offset);
    const std::int64_t stride = (*shapes_)[(*function_)[run.accesses[0].access].operands[0]].stride.value_or(0);
    const bool is_dense = stride > 1 && stride <= kMaxDenseStride;
    const std::uint64_t longest =
        is_dense ? stride : std::min(width_, piece_bytes_ / (*function_)[run.array].type.bytes());
    for (std::span<Placed> rest = run.accesses; !rest.empty();) {
      const auto place = [&](std::size_t index) {
        return static_cast<std::uint64_t>(rest[index].offset) - static_cast<std::uint64_t>(rest[0].offset);
      };
      std::size_t count = 1;
      while (count < rest.size() && place(count) < longest && (run.op == Op::load || place(count) == count)) ++count;
      // Stores must fill their piece.
      if (run.op == Op::store) count = !is_dense ? std::bit_floor(count) : count == longest ? count : 1;
      if (count > 1) keep(run, rest.first(count), is_dense ? longest : std::bit_ceil(place(count - 1) + 1), is_dense);
      rest = rest.subspan(count);
    }
  }

  void keep(const Run& run, std::span<Placed> members, std::uint64_t size, bool is_dense) {
    const std::int64_t lowest = members.front().offset;
    Bundle& bundle = found_.emplace_back();
    bundle.size = static_cast<std::uint32_t>(size);
    bundle.is_dense = is_dense;
    bundle.is_walked = (*function_)[run.array].space == ir::Space::buffer &&
                       std::ranges::any_of(run.form.terms, [&](const auto& term) {
                         return (*function_)[term.first].op == Op::argument && (*shapes_)[term.first].is_uniform() &&
                                term.second < bundle.size;
                       });
    bundle.needs_check = members.back().offset - lowest + 1 < bundle.size;
    std::ranges::sort(members, {}, &Placed::order);
    for (const Placed& member : members) {
      bundle.members.push_back({member.access, static_cast<std::uint32_t>(member.offset - lowest)});
      bundle.needs_check |= (*function_)[member.access].guard() != Id::none;
    }
  }

  const ir::Function* function_;
  const ir::NodeTable<Shape>* shapes_;
  const ir::ResourceTable<bool>* exclusive_;
  std::uint32_t width_;
  std::uint32_t piece_bytes_;
  std::vector<Run> open_;
  std::deque<Bundle> found_;
};

}  // namespace

// Shuffles within 16 bytes are the cheapest. A wider piece saves loads, which pays only if it is half a register.
Bundles::Bundles(const ir::Function& function, const ir::NodeTable<Shape>& shapes,
                 const ir::ResourceTable<bool>& exclusive, const Tiling& tiling, const InstructionSet& isa)
    : bundles_(BundleFinder(function, shapes, exclusive, tiling.width, std::max(isa.register_bytes / 2, 16U)).run()) {
  for (const Bundle& bundle : bundles_) {
    for (const Bundle::Member& member : bundle.members) by_member_[member.access] = &bundle;
  }
}

}  // namespace kiln::codegen::cpu
