#pragma once

#include <kiln/frontend/trace/values.hpp>

#include <vector>

// The tracer's functions for arrays and variables; see `values.hpp`.
namespace kiln::detail {

// An array, or a slice of one.
struct Span {
  Handle array;
  Value offset;  // `offset` and `length` are both unset for a whole array.
  Value length;
};

// The target of an assignment: a variable, an array's element, or one lane of either.
struct Place {
  Handle array;
  Value index;  // Unset for a variable.
  Value guard;
  Value lane;
};

// The line size of an array that takes it from the lines that are stored in it.
inline constexpr u32 kInferredLineSize = UINT32_MAX;

enum class Owner { cube, unit };
Span declare_array(Owner owner, ir::Scalar type, WideInteger length, WideInteger line_size, SourceLine at);
Span declare_table(ir::Scalar type, std::vector<ir::Bits> contents, SourceLine at);
Place declare_variable(Value initial, bool is_line, SourceLine at);

Value length_of(const Span& span, ir::Scalar type, SourceLine at);
u32 line_size(Handle array, SourceLine at);
Span slice(const Span& span, Use begin, Use end);
Place element(const Span& span, Use index);
Place only_if(const Place& place, Use is_in_bounds);
Place lane_of(const Place& line, Use lane);

Value load(const Place& place, SourceLine at);
void store(const Place& place, Use value);
Value atomic(ir::Op op, const Place& place, std::initializer_list<Value> operands, SourceLine at);
Value uniform_load(const Span& span, Use index);

// Identifies the branch arm or loop body that is being traced. Returns 0 outside a trace.
u32 current_region() noexcept;
void check_reassignment(u32 declared_in);

}  // namespace kiln::detail
