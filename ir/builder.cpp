#include "ir/builder.hpp"

#include <bit>
#include <utility>

#include "ir/evaluate.hpp"
#include "ir/verifier/verifier.hpp"

namespace kiln::ir {

Type result_type(const Function& function, const Node& node) {
  const auto operand = [&](std::size_t index) { return function[node.operands[index]].type; };
  switch (info(node.op).form) {
    case Form::constant:
    case Form::bound:
    case Form::length:
    case Form::matrix:
    case Form::position: return node.type;
    case Form::read: {
      const Resource& resource = function[node.resource()];
      return resource.space == Space::extent && node.type == kU32 ? kU32 : resource.type;
    }
    case Form::plane_query: return kU32;
    case Form::unary:
    case Form::binary:
    case Form::ternary:
    case Form::insert:
    case Form::shuffle: return operand(0);
    case Form::compare:
    case Form::classify: return operand(0).with_scalar(Scalar::boolean);
    case Form::select: return operand(1);
    case Form::cast:
    case Form::bitcast: return operand(0).with_scalar(node.type.scalar);
    case Form::splat: return operand(0).with_lanes(node.type.lanes);
    case Form::extract: return operand(0).element();
    case Form::load:
    case Form::atomic:
    case Form::compare_swap: return function[node.resource()].type;
    case Form::load_lane: return function[node.resource()].type.element();
    case Form::fragments: return operand(2);
    case Form::ballot: return kU64;
    case Form::elect: return kBool;
    case Form::store:
    case Form::store_lane:
    case Form::copy:
    case Form::clear:
    case Form::barrier:
    case Form::report:
    case Form::matrix_fill:
    case Form::matrix_access:
    case Form::product:
    case Form::branch:
    case Form::loop:
    case Form::counted_loop:
    case Form::jump: break;
  }
  return kNone;
}

ResourceId Builder::declare(Resource resource) {
  function_->resources.push_back(std::move(resource));
  return static_cast<ResourceId>(function_->resources.size() - 1);
}

Id Builder::constant(Type type, Bits bits) { return emit(Op::constant, type, {}, bits & type.all_ones()); }

Id Builder::number(Type type, double value) {
  if (type.is_float()) return constant(type, evaluate(Op::cast, type.scalar, Scalar::f64, std::bit_cast<Bits>(value)));
  return constant(type, value < 0 ? static_cast<Bits>(static_cast<std::int64_t>(value)) : static_cast<Bits>(value));
}

Id Builder::emit(Op op, Ids operands) { return emit(op, kNone, std::move(operands)); }

Id Builder::emit(Op op, Type type, Ids operands, std::uint64_t immediate) {
  Node node{.op = op, .type = type, .immediate = immediate, .operands = std::move(operands)};
  if (checks_ == Checks::each_node) {
    node.location = location_;
    verify_operands(*function_, node);
  }
  node.type = result_type(*function_, node);
  return append(std::move(node));
}

Id Builder::position(Op op, Axis axis, Type type) { return emit(op, type, {}, static_cast<std::uint64_t>(axis)); }

Id Builder::query(Op op, ResourceId resource, Type type) {
  return emit(op, type, {}, static_cast<std::uint64_t>(resource));
}

Id Builder::access(Op op, ResourceId resource, Ids operands) {
  return emit(op, kNone, std::move(operands), static_cast<std::uint64_t>(resource));
}

Id Builder::cast(Id value, Scalar to) { return type(value).scalar == to ? value : emit(Op::cast, Type{to}, {value}); }

Id Builder::add_if(Id condition) {
  const Id branch = emit(Op::if_, {condition});
  function()[branch].regions = {create_region(), create_region()};
  return branch;
}

void Builder::jump_if(Id condition, Op jump, Ids values) {
  const Id branch = add_if(condition);
  enter(function()[branch].regions[0]);
  emit(jump, std::move(values));
  leave();
  enter(function()[branch].regions[1]);
  emit(Op::yield);
  leave();
}

Id Builder::add_loop(Ids initial, std::uint64_t unroll) {
  const RegionId body = create_region();
  for (const Id value : initial)
    function()[body].arguments.push_back(create({.op = Op::argument, .type = type(value)}));
  return append({.op = Op::loop, .immediate = unroll, .operands = std::move(initial), .regions = {body}});
}

Id Builder::add_for(Ids initial, Id begin, Id end, Id step, ForOptions options) {
  const Id loop = add_loop(std::move(initial), options.packed());
  Node& node = function()[loop];
  node.op = Op::for_;
  for (const Id bound : {begin, end, step}) node.operands.push_back(bound);
  function()[node.regions[0]].arguments.push_back(create({.op = Op::counter, .type = type(begin)}));
  if (checks_ == Checks::each_node) verify_types(function(), node);
  return loop;
}

Id Builder::add_like(const Node& construct, Ids operands) {
  if (construct.op == Op::if_) return add_if(operands[0]);
  if (construct.op == Op::loop) return add_loop(std::move(operands), construct.immediate);
  const Id* bounds = operands.end() - ForLoop::kBounds;
  return add_for({std::as_const(operands).begin(), bounds}, bounds[0], bounds[1], bounds[2],
                 ForOptions::unpack(construct.immediate));
}

Id Builder::add_result(Id owner, Type type) {
  const Id result = create({.op = Op::result, .type = type});
  function()[result].location = function()[owner].location;
  function()[owner].results.push_back(result);
  return result;
}

Id Builder::create(Node node) {
  node.location = location_;
  function_->nodes.push_back(std::move(node));
  return static_cast<Id>(function_->nodes.size() - 1);
}

Id Builder::append(Node node) {
  const Id id = create(std::move(node));
  function()[region()].nodes.push_back(id);
  return id;
}

RegionId Builder::create_region() {
  function_->regions.emplace_back();
  return static_cast<RegionId>(function_->regions.size() - 1);
}

}  // namespace kiln::ir
