#pragma once

#include <kiln/ir/op.hpp>
#include <kiln/ir/options.hpp>
#include <kiln/runtime/host_numbers.hpp>

#include <initializer_list>
#include <string_view>

// The tracer's interface, which the language's templates call. These functions are not templates, which keeps a
// kernel's C++ quick to compile. Each adds to the calling thread's trace, or throws an `Error` that names the user's
// source line.
namespace kiln::detail {

// Identifies a node or a resource within one trace. Trace numbers start at 1, so 0 marks an unset handle.
struct Handle {
  u32 trace = 0;
  u32 id = 0;

  explicit operator bool() const { return trace != 0; }
};

struct Value : Handle {
  u32 region = 0;  // The branch or loop body that made it, outside which it cannot be used.
};

// A value, and the source line that uses it.
struct Use {
  Value value;
  SourceLine at;
};

// Tells the tracer to reuse the last source line that it saw. Operators that cannot learn their own line pass this.
inline constexpr SourceLine kSameLine{nullptr, 0};

[[noreturn]] void refuse(SourceLine at, std::string_view what);

Value constant(ir::Scalar type, ir::Bits bits, SourceLine at);

// Whether a host integer that the traced type cannot hold is refused (`exact`) or wraps. It may wrap where the
// operation gives the same bits for signed and unsigned operands, so `x & ~3` and `x + -1` mean for a u32 what they do
// in C++.
enum class Fit { exact, wrapping };

constexpr Fit fit_of(ir::Op op, std::size_t operand) {
  using enum ir::Op;
  const bool is_bitwise = info(op).domain == ir::Domain::logical || op == shl || (op == shr && operand == 1) ||
                          op == packed_dot || op == atomic_and || op == atomic_or || op == atomic_xor;
  const bool is_modular = op == add || op == sub || op == mul || op == atomic_add || op == atomic_sub;
  return is_bitwise || is_modular ? Fit::wrapping : Fit::exact;
}

// These convert a host number to a traced type, as raw bits or as a constant in the trace. Both refuse a number that
// would not keep its value.
ir::Bits literal_bits(ir::Scalar type, HostValue number, Fit fit, SourceLine at);
Value literal(ir::Scalar type, HostValue number, Fit fit, SourceLine at);

// Evaluates an operation on host numbers, after converting them to the type `common`. It needs no open trace.
ir::Bits evaluate_on_host(ir::Op op, ir::Scalar result, ir::Scalar common, std::initializer_list<HostValue> operands,
                          SourceLine at);

// Traces one operation. If any operand is a line, the scalar operands are broadcast to its size.
Value apply(ir::Op op, std::initializer_list<Value> operands, SourceLine at);
Value convert(ir::Op op, ir::Scalar to, Value value, SourceLine at);
Value position(ir::Op op, ir::Axis axis, ir::Scalar type, SourceLine at);
CubeDim traced_cube_dim(SourceLine at);

void trace_print(std::string_view text, std::initializer_list<Value> values, SourceLine at);
void trace_assertion(Use condition, std::string_view text, std::initializer_list<Value> values);

u32 line_size(Value line, SourceLine at);
Value make_line(std::initializer_list<Value> lanes, SourceLine at);
Value fill_line(Value scalar, WideInteger size, SourceLine at);
Value lane_of(Value line, Use lane);
Value reduce_line(ir::Op op, Value line, SourceLine at);

}  // namespace kiln::detail
