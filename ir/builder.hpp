#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <vector>

#include "ir/for_loop.hpp"

namespace kiln::ir {

// The type that the table gives a node. Where its form leaves a choice, as for a cast, that is the node's own.
Type result_type(const Function& function, const Node& node);

// Appends nodes to the innermost region that has been entered.
class Builder {
 public:
  // A pass is trusted to build valid nodes. A front end has each one checked against the table of operations, so that a
  // mistake throws an `Error` from the call that made it.
  enum class Checks : std::uint8_t { none, each_node };

  explicit Builder(Function& function, Checks checks = Checks::none) : function_(&function), checks_(checks) {}

  [[nodiscard]] Function& function() const { return *function_; }
  [[nodiscard]] Type type(Id value) const { return function()[value].type; }

  // Applies to the nodes added from now on.
  void set_location(Location location) { location_ = location; }
  [[nodiscard]] Location location() const { return location_; }

  ResourceId declare(Resource resource);

  Id constant(Type type, Bits bits);
  Id boolean(bool value) { return constant(kBool, value ? 1 : 0); }
  Id number(Type type, double value);  // Converted to the type, which must hold it.

  Id emit(Op op, Ids operands = {});
  Id emit(Op op, Type type, Ids operands, std::uint64_t immediate = 0);
  Id position(Op op, Axis axis, Type type = kU32);
  Id query(Op op, ResourceId resource, Type type);  // `read` or `length`.
  Id access(Op op, ResourceId resource, Ids operands = {});
  Id cast(Id value, Scalar to);  // Adds nothing if the value has that type.

  // These add the node with empty regions. Enter each, end it with a jump, and leave it.
  Id add_if(Id condition);
  Id add_loop(Ids initial, std::uint64_t unroll = 0);
  Id add_for(Ids initial, Id begin, Id end, Id step, ForOptions options = {});
  Id add_like(const Node& construct, Ids operands);  // An `if`, a `loop` or a `for`, with these operands for its own.
  Id add_result(Id owner, Type type);

  void enter(RegionId region) { open_.push_back(region); }
  void leave() { open_.pop_back(); }
  [[nodiscard]] RegionId region() const { return open_.back(); }
  [[nodiscard]] std::size_t depth() const { return open_.size() - 1; }

  // A whole `if` that takes a jump or does nothing.
  void jump_if(Id condition, Op jump, Ids values = {});

  // A whole `if` with no result and one arm, which `body` adds.
  template <class Body>
  void when(Id condition, const Body& body) {
    either(condition, body, [] {});
  }

  // The same with two arms.
  template <class Then, class Else>
  void either(Id condition, const Then& then_arm, const Else& else_arm) {
    const Id branch = add_if(condition);
    enter(function()[branch].regions[0]);
    then_arm();
    emit(Op::yield);
    leave();
    enter(function()[branch].regions[1]);
    else_arm();
    emit(Op::yield);
    leave();
  }

  // A whole loop that calls `body` with a u32 that counts from 0 to below `count`.
  template <class Body>
  void repeat(std::uint32_t count, const Body& body) {
    const Id loop = add_for({}, constant(kU32, 0), constant(kU32, count), constant(kU32, 1));
    enter(function()[loop].regions[0]);
    body(function().arguments(function()[loop])[0]);
    emit(Op::continue_);
    leave();
  }

  // A whole `if` with one result. Each arm is a callable that adds its nodes and returns its value.
  template <class Then, class Else>
  Id if_else(Id condition, const Then& then_arm, const Else& else_arm) {
    const Id branch = add_if(condition);
    enter(function()[branch].regions[0]);
    const Id value = then_arm();
    emit(Op::yield, {value});
    leave();
    enter(function()[branch].regions[1]);
    emit(Op::yield, {else_arm()});
    leave();
    return add_result(branch, type(value));
  }

 private:
  Id create(Node node);
  Id append(Node node);
  RegionId create_region();

  Function* function_;
  Checks checks_;
  std::vector<RegionId> open_{RegionId::body};
  Location location_;
};

}  // namespace kiln::ir
