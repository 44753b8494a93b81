#include <kiln/frontend/trace/values.hpp>
#include <kiln/support/float_mode.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "frontend/trace/lines.hpp"
#include "frontend/trace/tracer.hpp"
#include "ir/evaluate.hpp"
#include "ir/limits.hpp"

namespace kiln::detail {

using ir::Id;
using ir::Op;

void refuse(SourceLine at, std::string_view what) { Tracer::at(at).fail(what); }

Value constant(ir::Scalar type, ir::Bits bits, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.constant({type}, bits));
}

ir::Bits literal_bits(ir::Scalar type, HostValue number, Fit fit, SourceLine at) {
  if (const std::optional<ir::Bits> bits = number.in(type)) return *bits;
  const ir::Type wanted{type};
  if (fit == Fit::wrapping && wanted.is_integer()) {
    const ir::Bits magnitude = number.type == ir::Scalar::i64 ? ~number.bits : number.bits;
    if (magnitude <= wanted.all_ones()) return number.bits & wanted.all_ones();
  }
  const std::string what = fmt::format(
      "{} does not fit in {}, the type that it takes here. Write a number of that type, or cast the traced value to a "
      "wider one",
      number.text(), to_string(wanted));
  if (Tracer::current() != nullptr) refuse(at, what);
  throw Error(fmt::format("{}:{}: {}", at.file, at.line, what));
}

Value literal(ir::Scalar type, HostValue number, Fit fit, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.constant({type}, literal_bits(type, number, fit, at)));
}

ir::Bits evaluate_on_host(Op op, ir::Scalar result, ir::Scalar common, std::initializer_list<HostValue> operands,
                          SourceLine at) {
  const support::DefaultFloatMode mode;
  std::array<ir::Bits, 3> bits{};
  std::ranges::transform(operands, bits.begin(),
                         [&](HostValue number) { return literal_bits(common, number, fit_of(op, 0), at); });
  return ir::evaluate(op, result, common, bits[0], bits[1], bits[2]);
}

Value apply(Op op, std::initializer_list<Value> operands, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  if (info(op).effect == ir::Effect::control || has_resource(op))
    tracer.fail(fmt::format("`{}` takes more than values", info(op).name));
  ir::Ids values;
  u32 lanes = 1;
  for (const Value operand : operands) {
    values.push_back(tracer.value(operand));
    lanes = std::max<u32>(lanes, tracer.type(values.back()).lanes);
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const bool stays_scalar = (op == Op::select && index == 0 && !tracer.type(values[0]).is_line()) ||
                              (info(op).form == ir::Form::shuffle && index == 1);
    if (!stays_scalar) values[index] = tracer.with_lanes(values[index], lanes);
  }
  return tracer.publish(tracer.out().emit(op, std::move(values)));
}

Value convert(Op op, ir::Scalar to, Value value, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const Id from = tracer.value(value);
  return tracer.publish(tracer.type(from).scalar == to ? from : tracer.out().emit(op, {to}, {from}));
}

Value position(Op op, ir::Axis axis, ir::Scalar type, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.out().position(op, axis, {type}));
}

CubeDim traced_cube_dim(SourceLine at) { return Tracer::at(at).function().cube_dim; }

u32 checked_line_size(const Tracer& tracer, WideInteger size) {
  if (size.negative || size.bits == 0 || size.bits > ir::kMaxLineSize) {
    tracer.fail(fmt::format("a line size must be from 1 to {}, not {}", ir::kMaxLineSize, size.text()));
  }
  return static_cast<u32>(size.bits);
}

Id checked_lane(Tracer& tracer, Value lane, u32 size) {
  const Id index = tracer.value(lane);
  const ir::Type type = tracer.type(index);
  if (const std::optional<ir::Bits> known = tracer.function().constant(index); known && *known >= size) {
    tracer.fail_at_end(fmt::format("a line of {} has no lane {}", size, type.extend(*known)));
  }
  if (type.width() <= 32) return tracer.out().cast(index, ir::Scalar::u32);
  const Id wide = tracer.out().cast(index, ir::Scalar::u64);
  return tracer.out().cast(tracer.out().emit(Op::min, {wide, tracer.constant(ir::kU64, size)}), ir::Scalar::u32);
}

u32 line_size(Value line, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.type(tracer.node(line)).lanes;
}

Value make_line(std::initializer_list<Value> lanes, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  const ir::Type type = tracer.type(tracer.value(*lanes.begin())).with_lanes(checked_line_size(tracer, lanes.size()));
  Id line = tracer.constant(type, 0);
  u32 index = 0;
  for (const Value lane : lanes) {
    line = tracer.out().emit(Op::insert, {line, tracer.constant(ir::kU32, index++), tracer.value(lane)});
  }
  return tracer.publish(line);
}

Value fill_line(Value scalar, WideInteger size, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.with_lanes(tracer.value(scalar), checked_line_size(tracer, size)));
}

Value lane_of(Value line, Use lane) {
  Tracer& tracer = Tracer::at(lane.at);
  const Id whole = tracer.value(line);
  const Id index = checked_lane(tracer, lane.value, tracer.type(whole).lanes);
  return tracer.publish(tracer.out().emit(Op::extract, {whole, index}));
}

Value reduce_line(Op op, Value line, SourceLine at) {
  std::vector<Value> lanes;
  for (u32 lane = 0; lane < line_size(line, at); ++lane)
    lanes.push_back(lane_of(line, {constant(ir::Scalar::u32, lane, at), at}));
  for (std::size_t distance = 1; distance < lanes.size(); distance *= 2) {
    for (std::size_t lane = 0; lane + distance < lanes.size(); lane += 2 * distance)
      lanes[lane] = apply(op, {lanes[lane], lanes[lane + distance]}, at);
  }
  return lanes[0];
}

}  // namespace kiln::detail
