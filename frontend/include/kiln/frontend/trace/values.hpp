#pragma once

#include <kiln/ir/op.hpp>
#include <kiln/ir/options.hpp>
#include <kiln/runtime/host_numbers.hpp>

#include <initializer_list>
#include <string_view>

// What the language's templates call. None of it is a template, which keeps a kernel quick to compile. Each function
// adds to the calling thread's trace, and throws an `Error` that names its line if it cannot.
namespace kiln::detail {

// A node or a resource of one trace. No trace has the number 0.
struct Handle {
  u32 trace = 0;
  u32 id = 0;

  explicit operator bool() const { return trace != 0; }
};

struct Value : Handle {
  u32 region = 0;  // The branch or loop body that made it, outside which it cannot be used.
};

// A value, and the line that uses it.
struct Use {
  Value value;
  SourceLine at;
};

// For an operator that C++ gives no way to learn its line. The last known line stands in.
inline constexpr SourceLine kSameLine{nullptr, 0};

[[noreturn]] void refuse(SourceLine at, std::string_view what);

Value constant(ir::Scalar type, ir::Bits bits, SourceLine at);

// What may happen to a host integer that the traced type cannot hold. Where an operation gives the same bits for signed
// and unsigned operands, it may wrap: `x & ~3` and `x + -1` mean for a u32 what they do in C++.
enum class Fit : u8 { exact, wrapping };

constexpr Fit fit_of(ir::Op op, std::size_t operand) {
  using enum ir::Op;
  const bool is_bitwise = info(op).domain == ir::Domain::logical || op == shl || (op == shr && operand == 1) ||
                          op == packed_dot || op == atomic_and || op == atomic_or || op == atomic_xor;
  const bool is_modular = op == add || op == sub || op == mul || op == atomic_add || op == atomic_sub;
  return is_bitwise || is_modular ? Fit::wrapping : Fit::exact;
}

// A host number's bits in a traced type, and the same as a constant. Both refuse a number that would not keep its
// value.
ir::Bits literal_bits(ir::Scalar type, HostValue number, Fit fit, SourceLine at);
Value literal(ir::Scalar type, HostValue number, Fit fit, SourceLine at);

// Works outside a trace too. The operands take the type `common`.
ir::Bits evaluate_on_host(ir::Op op, ir::Scalar result, ir::Scalar common, std::initializer_list<HostValue> operands,
                          SourceLine at);

// Scalars are broadcast over the lines among the operands.
Value apply(ir::Op op, std::initializer_list<Value> operands, SourceLine at);
Value convert(ir::Op op, ir::Scalar to, Value value, SourceLine at);
Value position(ir::Op op, ir::Axis axis, ir::Scalar type, SourceLine at);
CubeDim traced_cube_dim(SourceLine at);

void record_print(std::string_view text, std::initializer_list<Value> values, SourceLine at);
void record_assertion(Use condition, std::string_view text, std::initializer_list<Value> values);

u32 line_size(Value line, SourceLine at);
Value make_line(std::initializer_list<Value> lanes, SourceLine at);
Value fill_line(Value scalar, WideInteger size, SourceLine at);
Value lane_of(Value line, Use lane);
Value reduce_line(ir::Op op, Value line, SourceLine at);

}  // namespace kiln::detail
