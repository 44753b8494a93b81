#include <kiln/frontend/trace/memory.hpp>

#include <fmt/format.h>

#include "frontend/trace/lines.hpp"
#include "frontend/trace/tracer.hpp"
#include "ir/limits.hpp"

namespace kiln::detail {
namespace {

using ir::Id;
using ir::Op;
using ir::ResourceId;

Handle declare(Tracer& tracer, ir::Space space, ir::Scalar type, WideInteger length, WideInteger line_size,
               SourceLine at) {
  Tracer::Array facts;
  if (space == ir::Space::local) facts.region = tracer.out().region();
  if (line_size.bits == kInferredLineSize) {
    const InferredLineSizes::Declaration declaration = tracer.next_declaration(at);
    const auto learned = tracer.line_sizes().sizes.find(declaration);
    if (learned == tracer.line_sizes().sizes.end()) facts.unsized = declaration;
    line_size = facts.unsized ? 1 : learned->second;
  }
  if (length.bits == 0 || !length.fits(ir::kU32)) {
    tracer.fail(fmt::format("an array's length must be from 1 to the device's limit, not {}", length.text()));
  }
  const ir::Resource resource{.space = space,
                              .type = ir::Type{type}.with_lanes(checked_line_size(tracer, line_size)),
                              .length = static_cast<u32>(length.bits),
                              .location = tracer.out().location()};
  if (space == ir::Space::local && resource.bytes() > ir::kMaxLocalBytes) {
    tracer.fail(fmt::format("a local array of {} bytes exceeds the limit of {}", resource.bytes(), ir::kMaxLocalBytes));
  }
  return tracer.publish(tracer.out().declare(resource), facts);
}

Id access(Tracer& tracer, Op op, const Place& place, ir::Ids operands = {}) {
  const ResourceId array = tracer.resource(place.array);
  operands.insert(operands.begin(), place.index ? tracer.value(place.index) : tracer.constant(ir::kU32, 0));
  if (place.guard) operands.push_back(tracer.value(place.guard));
  if (!place.index) tracer.discount();
  return tracer.out().access(op, array, std::move(operands));
}

void remember(Tracer& tracer, const Place& place, Id value) {
  if (place.index) return;
  Tracer::Array& variable = tracer.facts(tracer.resource(place.array));
  variable.known = value;
  variable.known_at = tracer.stretch();
}

Id load_whole(Tracer& tracer, const Place& place) {
  const Tracer::Array& facts = tracer.facts(tracer.resource(place.array));
  if (facts.known_at == tracer.stretch()) return facts.known;
  const Id value = access(tracer, Op::load, place);
  remember(tracer, place, value);
  return value;
}

void learn_line_size(Tracer& tracer, ResourceId array, u32 lanes) {
  std::optional<InferredLineSizes::Declaration>& unsized = tracer.facts(array).unsized;
  if (!unsized || lanes == 1) return;
  tracer.line_sizes().sizes[*unsized] = lanes;
  tracer.line_sizes().changed = true;
  tracer.function()[array].type.lanes = static_cast<u8>(lanes);
  unsized.reset();
}

// Slices are worked out in 32 bits unless one of these values is wider.
ir::Scalar index_type(Tracer& tracer, std::initializer_list<Value> values) {
  for (const Value value : values) {
    if (value && tracer.type(tracer.value(value)).width() == 64) return ir::Scalar::u64;
  }
  return ir::Scalar::u32;
}

Id clamped_bound(Tracer& tracer, Value bound, Id limit) {
  ir::Builder& out = tracer.out();
  Id value = tracer.value(bound);
  if (out.type(value).is_signed()) value = out.emit(Op::max, {value, tracer.constant(out.type(value), 0)});
  return out.emit(Op::min, {out.cast(value, out.type(limit).scalar), limit});
}

}  // namespace

Span declare_array(Owner owner, ir::Scalar type, WideInteger length, WideInteger line_size, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const ir::Space space = owner == Owner::cube ? ir::Space::shared : ir::Space::local;
  const Handle array = declare(tracer, space, type, length, line_size, at);
  if (space == ir::Space::local) tracer.out().access(Op::clear, tracer.resource(array));
  return {array};
}

Span declare_table(ir::Scalar type, std::vector<ir::Bits> contents, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  if (contents.empty() || contents.size() > ir::kMaxTableLength) {
    tracer.fail(fmt::format("a table must have from 1 to {} elements, not {}. A buffer can hold more",
                            ir::kMaxTableLength, contents.size()));
  }
  Handle& table = tracer.tables[{type, contents}];
  if (!table) {
    table = declare(tracer, ir::Space::table, type, contents.size(), 1, at);
    tracer.function()[tracer.resource(table)].contents = std::move(contents);
  }
  return {table};
}

Place declare_variable(Value initial, bool is_line, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const ir::Type type = tracer.type(tracer.value(initial));
  const u32 lanes = is_line && !type.is_line() ? kInferredLineSize : type.lanes;
  const Place place{declare(tracer, ir::Space::local, type.scalar, 1, lanes, at)};
  store(place, {initial, at});
  return place;
}

Value length_of(const Span& span, ir::Scalar type, SourceLine at) {
  if (span.length) return convert(Op::cast, type, span.length, at);
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.out().query(Op::length, tracer.resource(span.array), {type}));
}

u32 line_size(Handle array, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.function()[tracer.resource(array)].type.lanes;
}

Span slice(const Span& span, Use begin, Use end) {
  Tracer& tracer = Tracer::at(end.at);
  ir::Builder& out = tracer.out();
  const ir::Type type{index_type(tracer, {span.length, begin.value, end.value})};
  // Bounds of 32 bits may cut a slice from an array that is longer than they can count.
  const Id available = tracer.value(length_of(span, span.length ? type.scalar : ir::Scalar::u64, end.at));
  const Id limit = out.emit(Op::min, {available, tracer.constant(out.type(available), type.all_ones())});
  const Id last = clamped_bound(tracer, end.value, out.cast(limit, type.scalar));
  const Id first = clamped_bound(tracer, begin.value, last);
  const Id offset = span.offset ? out.emit(Op::add, {out.cast(tracer.value(span.offset), type.scalar), first}) : first;
  return {span.array, tracer.publish(offset), tracer.publish(out.emit(Op::sub, {last, first}))};
}

Place element(const Span& span, Use index) {
  if (!span.length) return {span.array, index.value};
  Tracer& tracer = Tracer::at(index.at);
  ir::Builder& out = tracer.out();
  const ir::Scalar type = index_type(tracer, {span.length, index.value});
  const Id given = tracer.value(index.value);
  const Id within = out.cast(given, type);
  Place place{span.array, tracer.publish(out.emit(Op::add, {out.cast(tracer.value(span.offset), type), within}))};
  if (tracer.function().bounds == Bounds::unchecked) return place;
  Id inside = out.emit(Op::lt, {within, out.cast(tracer.value(span.length), type)});
  if (out.type(given).is_signed()) {
    inside = out.emit(Op::bit_and, {inside, out.emit(Op::le, {tracer.constant(out.type(given), 0), given})});
  }
  place.guard = tracer.publish(inside);
  return place;
}

Place only_if(const Place& place, Use is_in_bounds) {
  if (Tracer::at(is_in_bounds.at).function().bounds == Bounds::unchecked) return place;
  return {place.array, place.index,
          place.guard ? apply(Op::bit_and, {place.guard, is_in_bounds.value}, is_in_bounds.at) : is_in_bounds.value};
}

Place lane_of(const Place& line, Use lane) {
  Tracer& tracer = Tracer::at(lane.at);
  return {line.array, line.index, line.guard,
          tracer.publish(checked_lane(tracer, lane.value, line_size(line.array, lane.at)))};
}

Value load(const Place& place, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const Id whole = load_whole(tracer, place);
  return tracer.publish(place.lane ? tracer.out().emit(Op::extract, {whole, tracer.value(place.lane)}) : whole);
}

void store(const Place& place, Use value) {
  Tracer& tracer = Tracer::at(value.at);
  const ResourceId array = tracer.resource(place.array);
  Id stored = tracer.value(value.value);
  // Other units may be writing the element's other lanes, unless the array is the unit's own.
  if (place.lane && tracer.function()[array].space != ir::Space::local) {
    access(tracer, Op::store_lane, place, {tracer.value(place.lane), stored});
    return;
  }
  if (place.lane) stored = tracer.out().emit(Op::insert, {load_whole(tracer, place), tracer.value(place.lane), stored});
  learn_line_size(tracer, array, tracer.type(stored).lanes);
  stored = tracer.with_lanes(stored, tracer.function()[array].type.lanes);
  access(tracer, Op::store, place, {stored});
  remember(tracer, place, stored);
}

Value atomic(Op op, const Place& place, std::initializer_list<Value> operands, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  if (tracer.function()[tracer.resource(place.array)].space == ir::Space::local) {
    tracer.fail("an atomic takes a buffer or a shared array, not a local one");
  }
  ir::Ids values;
  for (const Value operand : operands) values.push_back(tracer.value(operand));
  return tracer.publish(access(tracer, op, place, std::move(values)));
}

Value uniform_load(const Span& span, Use index) {
  Tracer& tracer = Tracer::at(index.at);
  if (tracer.function()[tracer.resource(span.array)].space != ir::Space::shared) {
    tracer.fail("uniform_load takes a shared array");
  }
  tracer.out().emit(Op::sync_cube);
  const Id value = access(tracer, Op::uniform_load, element(span, index));
  tracer.out().emit(Op::sync_cube);
  return tracer.publish(value);
}

u32 current_region() noexcept {
  Tracer* tracer = Tracer::current();
  return tracer != nullptr ? static_cast<u32>(tracer->out().region()) : 0;
}

void check_reassignment(u32 declared_in) {
  if (declared_in == current_region()) return;
  refuse(kSameLine,
         "after this line, an array's handle is assigned to inside a traced branch or loop, where that would happen "
         "only once. Keep an offset in a Var, or choose with if_");
}

}  // namespace kiln::detail
