#include "ir/verifier/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "ir/for_loop.hpp"
#include "ir/spelling.hpp"
#include "ir/verifier/rules.hpp"

namespace kiln::ir {
namespace {

enum class Visibility : std::uint8_t { ahead, visible, ended };

// Where a region stands, which decides the jumps that may end it.
struct Nesting {
  const Node* owner = nullptr;
  const Node* loop = nullptr;
  std::uint32_t depth = 0;
};

// Checks the tree of regions, and the flow of values through it.
class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(&function), visibility_(function.nodes.size()), entered_(function.regions.size()) {}

  void check_region(RegionId id, Nesting nesting) {
    const Location place = nesting.owner != nullptr ? nesting.owner->location : Location{};
    if (static_cast<std::size_t>(id) >= function_->regions.size()) refuse(place, "a region does not exist");
    if (std::exchange(entered_[id], true)) refuse(place, "a region is used twice");
    if (nesting.depth > kMaxRegionDepth) refuse(place, nested_too_deep());

    const Region& region = (*function_)[id];
    const std::size_t outer_values = visible_.size();
    check_arguments(region, nesting, place);
    const Node* last = nullptr;
    for (const Id node_id : region.nodes) {
      const Node& node = find(node_id, place);
      if (last != nullptr && is_jump(last->op)) {
        refuse(node.location, fmt::format("`{}` follows `{}`, which ends its region", name(node), name(*last)));
      }
      check_node(node_id, node, nesting);
      last = &node;
    }
    if (last == nullptr || !is_jump(last->op)) refuse(last != nullptr ? last->location : place, ending_rule(nesting));
    for (; visible_.size() > outer_values; visible_.pop_back()) visibility_[visible_.back()] = Visibility::ended;
  }

 private:
  static std::string_view name(const Node& node) { return info(node.op).name; }

  static std::string_view ending_rule(Nesting nesting) {
    if (nesting.owner == nullptr) return "the kernel's body must end in `return`";
    if (nesting.owner->op == Op::for_) return "the body of a `for` must end in `continue`, `break` or `return`";
    if (nesting.owner->op == Op::loop) return "the body of a `loop` must end in `continue`, `break` or `return`";
    return "an arm of an `if` must end in `yield`, `continue`, `break` or `return`";
  }

  [[noreturn]] void refuse(Location location, std::string_view what) const { fail(*function_, location, what); }

  // One who edits a `.kir` needs the line there, whatever C++ it came from.
  [[nodiscard]] std::string where(const Node& node) const {
    Location location = node.location;
    if (location.text_line != 0) location.line = 0;
    return describe(*function_, location);
  }

  [[nodiscard]] const Node& find(Id id, Location place) const {
    if (static_cast<std::size_t>(id) >= function_->nodes.size()) refuse(place, "a value does not exist");
    return (*function_)[id];
  }

  void define(Id id) {
    const Node& node = (*function_)[id];
    if (visibility_[id] != Visibility::ahead) refuse(node.location, fmt::format("`{}` is placed twice", name(node)));
    if (++operations_ > kMaxOperations) refuse(node.location, too_many_operations());
    visibility_[id] = Visibility::visible;
    visible_.push_back(id);
  }

  void define_bound(std::span<const Id> values, Op op, Location place) {
    for (const Id id : values) {
      const Node& node = find(id, place);
      if (node.op != op) refuse(place, fmt::format("`{}` is listed as one of the {}s", name(node), info(op).name));
      if (!is_value_type(node.type)) refuse(place, fmt::format("`{}` cannot be {}", name(node), to_string(node.type)));
      define(id);
    }
  }

  void check_arguments(const Region& region, Nesting nesting, Location place) {
    if (nesting.owner != nullptr && nesting.owner->op == Op::loop) {
      define_bound(region.arguments, Op::argument, place);
      check_passing(*nesting.owner, nesting.owner->operands, *nesting.owner, region.arguments, "argument");
    } else if (nesting.owner != nullptr && nesting.owner->op == Op::for_) {
      if (region.arguments.size() + ForLoop::kBounds != nesting.owner->operands.size() + 1)
        refuse(place, "the body of a `for` needs a counter, and an argument for each initial value");
      check_for(*nesting.owner, place);
    } else if (!region.arguments.empty()) {
      refuse(place, "only the body of a loop can have arguments");
    }
  }

  void check_for(const Node& node, Location place) {
    const ForLoop loop(*function_, node);
    define_bound(loop.arguments, Op::argument, place);
    define_bound({&loop.counter, 1}, Op::counter, place);
    if (const Type counter = (*function_)[loop.counter].type; counter != loop.type)
      refuse(place, fmt::format("the counter is {}, but its bounds are {}", to_string(counter), to_string(loop.type)));
    check_passing(node, loop.initial, node, loop.arguments, "argument");
    const auto type_of = [&](Id value) { return find(value, place).type; };
    if (!std::ranges::equal(node.results, loop.arguments, {}, type_of, type_of)) {
      refuse(place,
             fmt::format("a `for` needs one result of the same type for each of its arguments, and this has {} and {}",
                         counted(loop.arguments.size(), "argument"), counted(node.results.size(), "result")));
    }
  }

  void check_operand(const Node& node, std::size_t index) const {
    const Id id = node.operands[index];
    const Node& source = find(id, node.location);
    if (visibility_[id] == Visibility::visible && !source.type.is_none()) return;
    std::string_view fault = "gives no value";
    if (visibility_[id] == Visibility::ahead) fault = "is used before it is defined";
    if (visibility_[id] == Visibility::ended) fault = "is used outside the region that defines it";
    refuse(node.location, fmt::format("operand {} of `{}`, the `{}` at {}, {}", index + 1, name(node), name(source),
                                      where(source), fault));
  }

  void check_node(Id id, const Node& node, Nesting nesting) {
    for (std::size_t index = 0; index < node.operands.size(); ++index) check_operand(node, index);
    verify_types(*function_, node);
    define(id);
    if (is_jump(node.op)) check_jump(node, nesting);

    const std::size_t regions = (node.op == Op::if_ ? 2 : 0) + (is_loop(node.op) ? 1 : 0);
    if (node.regions.size() != regions) {
      refuse(node.location,
             fmt::format("`{}` takes {}, not {}", name(node), counted(regions, "region"), node.regions.size()));
    }
    if (regions == 0 && !node.results.empty()) refuse(node.location, "only `if`, `loop` and `for` can have results");
    const Nesting inner{&node, is_loop(node.op) ? &node : nesting.loop, nesting.depth + 1};
    for (const RegionId region : node.regions) check_region(region, inner);
    define_bound(node.results, Op::result, node.location);
  }

  void check_jump(const Node& jump, Nesting nesting) const {
    if (jump.op == Op::return_) {
      if (!jump.operands.empty()) refuse(jump.location, "`return` takes no values");
    } else if (jump.op == Op::yield) {
      if (nesting.owner == nullptr || nesting.owner->op != Op::if_) {
        refuse(jump.location, fmt::format("`yield` ends only an arm of an `if`: {}", ending_rule(nesting)));
      }
      check_passing(jump, jump.operands, *nesting.owner, nesting.owner->results, "result");
    } else if (nesting.loop == nullptr) {
      refuse(jump.location, fmt::format("`{}` is not inside a `loop` or a `for`", name(jump)));
    } else if (jump.op == Op::break_) {
      check_passing(jump, jump.operands, *nesting.loop, nesting.loop->results, "result");
    } else {
      check_passing(jump, jump.operands, *nesting.loop, carried_arguments(*function_, *nesting.loop), "argument");
    }
  }

  // The `values` of `giver` become `receivers`, the results or arguments of `owner`.
  void check_passing(const Node& giver, std::span<const Id> values, const Node& owner, std::span<const Id> receivers,
                     std::string_view role) const {
    if (values.size() != receivers.size()) {
      refuse(giver.location,
             fmt::format("`{}` gives {}, but the `{}` at {} has {}", name(giver), counted(values.size(), "value"),
                         name(owner), where(owner), counted(receivers.size(), role)));
    }
    for (std::size_t index = 0; index < receivers.size(); ++index) {
      const Type given = (*function_)[values[index]].type;
      const Type wanted = find(receivers[index], owner.location).type;
      if (given == wanted) continue;
      refuse(giver.location,
             fmt::format("`{}` gives {}, but {} {} of the `{}` at {} is {}", name(giver), to_string(given), role,
                         index + 1, name(owner), where(owner), to_string(wanted)));
    }
  }

  const Function* function_;
  NodeTable<Visibility> visibility_;
  Table<RegionId, bool> entered_;
  Ids visible_;
  std::uint32_t operations_ = 0;
};

}  // namespace

std::string too_many_operations() {
  return fmt::format("there are more operations than the limit of {} in a kernel", kMaxOperations);
}

std::string nested_too_deep() { return fmt::format("regions are nested deeper than the limit of {}", kMaxRegionDepth); }

void verify(const Function& function) {
  verify_header(function);
  Verifier(function).check_region(RegionId::body, {});
}

}  // namespace kiln::ir
