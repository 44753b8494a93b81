#include <kiln/frontend/matrix.hpp>

#include <fmt/format.h>

#include "frontend/trace/tracer.hpp"
#include "ir/limits.hpp"

namespace kiln::detail {
namespace {

using ir::Op;

void record(Op op, std::initializer_list<Value> values, u64 immediate, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  ir::Ids operands;
  for (const Value value : values) operands.push_back(tracer.value(value));
  tracer.out().emit(op, ir::kNone, std::move(operands), immediate);
}

}  // namespace

Value declare_matrix(ir::Scalar type, MatrixUse use, WideInteger rows, WideInteger columns, SourceLine at) {
  Tracer& tracer = Tracer::at(at);
  for (const WideInteger side : {rows, columns}) {
    if (side.negative || side.bits == 0 || side.bits > ir::kMaxMatrixSide)
      tracer.fail(fmt::format("a matrix has from 1 to {} rows and columns, not {}", ir::kMaxMatrixSide, side.text()));
  }
  const ir::MatrixType shape{use, static_cast<u32>(rows.bits), static_cast<u32>(columns.bits)};
  return tracer.publish(tracer.out().emit(Op::matrix, {type}, {}, shape.packed()));
}

void change_matrix(Op op, std::initializer_list<Value> operands, SourceLine at) { record(op, operands, 0, at); }

void move_matrix(Op op, Value matrix, const Span& span, Use first, Value stride, MatrixOrder order) {
  const SourceLine at = first.at;
  Tracer& tracer = Tracer::at(at);
  const Place corner = element(span, first);
  const ir::Scalar word = tracer.type(tracer.value(corner.index)).width() == 64 ? ir::Scalar::u64 : ir::Scalar::u32;
  Value count = constant(ir::Scalar::u32, UINT32_MAX, at);
  if (corner.guard) {
    const Value left =
        apply(Op::sub, {convert(Op::cast, word, span.length, at), convert(Op::cast, word, first.value, at)}, at);
    const Value capped =
        convert(Op::cast, ir::Scalar::u32, apply(Op::min, {left, constant(word, UINT32_MAX, at)}, at), at);
    count = apply(Op::select, {corner.guard, capped, constant(ir::Scalar::u32, 0, at)}, at);
  }
  const Value one = constant(ir::Scalar::u32, 1, at);
  const bool by_rows = order == MatrixOrder::row_major;
  record(op, {matrix, convert(Op::cast, word, corner.index, at), by_rows ? stride : one, by_rows ? one : stride, count},
         static_cast<u64>(tracer.resource(span.array)), at);
}

}  // namespace kiln::detail
