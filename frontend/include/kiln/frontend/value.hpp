#pragma once

#include <kiln/frontend/operand.hpp>
#include <kiln/frontend/trace/control.hpp>

#include <iosfwd>

namespace kiln {

template <class T>
class Val;

namespace detail {

template <class T>
Val<T> wrap(Value value) {
  return Access::make<Val<T>>(value);
}

template <ir::Op kOp, class T, class Result = T>
Val<Result> operate(std::initializer_list<Value> operands, SourceLine at) {
  check_domain<kOp, T>();
  return wrap<Result>(apply(kOp, operands, at));
}

// The left operand of && or ||. Converting to this type opens a branch. C++ does the conversion before it evaluates the
// right operand, so the right operand is traced inside that branch.
template <bool kDecisive>
struct ShortCircuit {
  template <Traced X>
    requires(!IsLine<TypeOf<X>>)
  ShortCircuit(const X& left, SourceLine at = {}) : open(open_short_circuit(Condition(left, at), kDecisive)) {}

  OpenShortCircuit open;
};

// The operators of every traced value of type T.
template <class T>
class Operators {
  using enum ir::Op;
  template <ir::Op kOp>
  using Left = LeftOperand<T, fit_of(kOp, 0)>;
  template <ir::Op kOp>
  using Right = Operand<T, fit_of(kOp, 1)>;
  using Bool = ShapedLike<T, bool>;

 public:
  using TracedType = T;

  explicit operator bool() const {
    static_assert(kNever<T>,
                  "kiln: C++ cannot branch on a traced value: use if_, while_, range or select, and kiln's own min, "
                  "max and clamp");
    return false;
  }

  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const Operators&) {
    static_assert(kNever<Char>,
                  "kiln: a traced value has no number while it is traced: use kiln::print(\"{}\", value)");
    return stream;
  }

  friend Val<T> operator+(LeftOperand<T> a) { return wrap<T>(a.value); }
  friend Val<T> operator-(LeftOperand<T> a) { return operate<neg, T>({a.value}, a.at); }
  friend Val<T> operator~(LeftOperand<T> a) { return operate<bit_not, T>({a.value}, a.at); }

  friend Val<T> operator+(Left<add> a, Right<add> b) { return operate<add, T>({a.value, b.value}, b.at); }
  friend Val<T> operator-(Left<sub> a, Right<sub> b) { return operate<sub, T>({a.value, b.value}, b.at); }
  friend Val<T> operator*(Left<mul> a, Right<mul> b) { return operate<mul, T>({a.value, b.value}, b.at); }
  friend Val<T> operator/(Left<div> a, Right<div> b) { return operate<div, T>({a.value, b.value}, b.at); }
  friend Val<T> operator%(Left<rem> a, Right<rem> b) { return operate<rem, T>({a.value, b.value}, b.at); }
  friend Val<T> operator&(Left<bit_and> a, Right<bit_and> b) { return operate<bit_and, T>({a.value, b.value}, b.at); }
  friend Val<T> operator|(Left<bit_or> a, Right<bit_or> b) { return operate<bit_or, T>({a.value, b.value}, b.at); }
  friend Val<T> operator^(Left<bit_xor> a, Right<bit_xor> b) { return operate<bit_xor, T>({a.value, b.value}, b.at); }
  friend Val<T> operator<<(Left<shl> a, Right<shl> b) { return operate<shl, T>({a.value, b.value}, b.at); }
  friend Val<T> operator>>(Left<shr> a, Right<shr> b) { return operate<shr, T>({a.value, b.value}, b.at); }

  friend Val<Bool> operator==(Left<eq> a, Right<eq> b) { return operate<eq, T, Bool>({a.value, b.value}, b.at); }
  friend Val<Bool> operator!=(Left<ne> a, Right<ne> b) { return operate<ne, T, Bool>({a.value, b.value}, b.at); }
  friend Val<Bool> operator<(Left<lt> a, Right<lt> b) { return operate<lt, T, Bool>({a.value, b.value}, b.at); }
  friend Val<Bool> operator<=(Left<le> a, Right<le> b) { return operate<le, T, Bool>({a.value, b.value}, b.at); }
  friend Val<Bool> operator>(Left<lt> a, Right<lt> b) { return operate<lt, T, Bool>({b.value, a.value}, b.at); }
  friend Val<Bool> operator>=(Left<le> a, Right<le> b) { return operate<le, T, Bool>({b.value, a.value}, b.at); }
};

template <class X>
void refuse_assignment() {
  static_assert(kNever<X>, "kiln: a Val never changes, nor does a copy of an element: declare it as a Var");
}

// Makes `value += 1` and the like fail on a `Val` with one clear message, instead of a list of candidates. These
// overloads do not match a temporary, so `a[i] += 1` still goes to `Updates`.
template <class T>
class NoUpdates {
  struct Target {
    template <class X>
      requires std::is_base_of_v<NoUpdates, X>
    Target(X& /*value*/) {
      refuse_assignment<X>();
    }
    template <class X>
    Target(const X&&) = delete;
  };

  friend void operator+=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator-=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator*=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator/=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator%=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator&=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator|=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator^=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator<<=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator>>=(Target /*a*/, Operand<T> /*b*/) {}
  friend void operator++(Target /*a*/) {}
  friend void operator--(Target /*a*/) {}
  friend void operator++(Target /*a*/, int) {}
  friend void operator--(Target /*a*/, int) {}
};

// `operator bool` makes C++'s built-in logical operators viable too. These overloads win only by matching an operand
// exactly, which is why they are templates.

template <Traced X>
Val<ShapedLike<TypeOf<X>, bool>> operator!(const X& value) {
  using T = TypeOf<X>;
  if constexpr (kLaneType<T>.is_bool()) {
    return operate<ir::Op::bit_not, T>({value_of<T>(value, kSameLine)}, kSameLine);
  } else {
    return LeftOperand<T>(value, kSameLine) == Operand<T>(0, kSameLine);
  }
}

template <Traced X>
  requires(!IsLine<TypeOf<X>>)
auto operator&&(ShortCircuit<false> left, const X& right) {
  return wrap<ShapedLike<TypeOf<X>, bool>>(close_short_circuit(left.open, Condition(right, kSameLine).value));
}

template <Traced X>
  requires(!IsLine<TypeOf<X>>)
auto operator||(ShortCircuit<true> left, const X& right) {
  return wrap<ShapedLike<TypeOf<X>, bool>>(close_short_circuit(left.open, Condition(right, kSameLine).value));
}

// With a line or a host value on either side, both sides are evaluated.
template <class A, class B>
concept EagerLogic = SomeTraced<A, B> && (!Traced<A> || !Traced<B> || IsLine<Common<A, B>>);

template <ir::Op kOp, class A, class B>
auto combine_bools(const A& a, const B& b) {
  using T = Common<A, B>;
  static_assert(kLaneType<T>.is_bool(), "kiln: && and || take bools, such as x != 0");
  return operate<kOp, T>({value_of<T>(a, kSameLine), value_of<T>(b, kSameLine)}, kSameLine);
}

template <class A, class B>
  requires EagerLogic<A, B>
auto operator&&(const A& a, const B& b) {
  return combine_bools<ir::Op::bit_and>(a, b);
}

template <class A, class B>
  requires EagerLogic<A, B>
auto operator||(const A& a, const B& b) {
  return combine_bools<ir::Op::bit_or>(a, b);
}

}  // namespace detail

// An immutable value in a kernel. T is an element type or a `Line` of one. During tracing a `Val` holds no number: it
// stands for a value that each unit computes on the device, and its operators add operations to the trace. Use a `Var`
// for a value that changes.
template <class T>
class Val : public detail::Operators<T>, detail::NoUpdates<T> {
  static_assert(detail::ValueType<T> && !std::is_const_v<T>, "kiln: a Val holds an element type, or a Line of one");

 public:
  template <detail::StandsFor<T> X>
  Val(const X& number, detail::SourceLine at = {}) : value_(detail::value_of<T>(number, at)) {}

  Val(const Val&) = default;
  ~Val() = default;

  // The deleted overload stops C++ from generating a copy assignment. Overload resolution prefers the template, whose
  // static_assert gives a better message.
  // NOLINTBEGIN(*-unconventional-assign-operator)
  void operator=(const volatile Val&) const volatile = delete;
  template <class X>
  void operator=(X&& /*value*/) const {  // NOLINT(*-missing-std-forward)
    detail::refuse_assignment<X>();
  }
  // NOLINTEND(*-unconventional-assign-operator)

  // Returns the number of lanes in the line, as a host number.
  [[nodiscard]] u32 size(detail::SourceLine at = {}) const
    requires detail::IsLine<T>
  {
    return detail::line_size(value_, at);
  }

  // Returns one lane of the line. A traced index that is out of range gives zero.
  Val<detail::LaneOf<T>> operator[](detail::Index lane) const
    requires detail::IsLine<T>
  {
    return detail::wrap<detail::LaneOf<T>>(detail::lane_of(value_, lane));
  }

 protected:
  explicit Val(detail::Value value) : value_(value) {}

 private:
  friend detail::Access;

  [[nodiscard]] detail::Value current(detail::SourceLine /*at*/) const { return value_; }

  detail::Value value_;
};

template <detail::Number X>
Val(const X&) -> Val<detail::TypeOf<X>>;

// Converts a value, or each lane of a line, to the type `To`. A float becomes an integer by truncating and saturating,
// and NaN becomes 0.
template <class To, detail::Number X>
auto cast(const X& value, detail::SourceLine at = {}) {
  using From = detail::TypeOf<X>;
  using Result = std::conditional_t<detail::IsLine<To>, To, detail::ShapedLike<From, To>>;
  return detail::wrap<Result>(
      detail::convert(ir::Op::cast, detail::kLaneType<To>.scalar, detail::value_of<From>(value, at), at));
}

// Reinterprets a value's bits as another type of the same width.
template <class To, detail::Number X>
auto bitcast(const X& value, detail::SourceLine at = {}) {
  using From = detail::TypeOf<X>;
  using Result = std::conditional_t<detail::IsLine<To>, To, detail::ShapedLike<From, To>>;
  static_assert(detail::kLaneType<To>.width() == detail::kLaneType<From>.width(), "kiln: bitcast keeps the width");
  detail::check_domain<ir::Op::bitcast, To>();
  return detail::wrap<Result>(
      detail::convert(ir::Op::bitcast, detail::kLaneType<To>.scalar, detail::value_of<From>(value, at), at));
}

// Returns `if_true` where the condition holds, and `if_false` elsewhere. Both are always evaluated; `if_else` evaluates
// only one. A line of conditions chooses lane by lane.
template <detail::Number C, detail::Number A, detail::Number B>
auto select(const C& condition, const A& if_true, const B& if_false, detail::SourceLine at = {}) {
  using Test = detail::TypeOf<C>;
  using T = std::conditional_t<detail::IsLine<Test>, Line<detail::LaneOf<detail::Common<A, B>>>, detail::Common<A, B>>;
  static_assert(detail::kLaneType<Test>.is_bool(), "kiln: a condition must be a bool, such as x != 0");
  return detail::operate<ir::Op::select, T>(
      {detail::value_of<Test>(condition, at), detail::value_of<T>(if_true, at), detail::value_of<T>(if_false, at)}, at);
}

// Returns a line whose lanes are the given scalars.
template <detail::Number... X>
Val<Line<detail::Common<X...>>> line_of(const X&... lanes) {
  using T = detail::Common<X...>;
  return detail::wrap<Line<T>>(
      detail::make_line({detail::value_of<T>(lanes, detail::kSameLine)...}, detail::kSameLine));
}

// Returns a line of `size` lanes that all hold `value`.
template <detail::Number X>
Val<Line<detail::TypeOf<X>>> line_filled_with(const X& value, detail::WideInteger size, detail::SourceLine at = {}) {
  using T = detail::TypeOf<X>;
  return detail::wrap<Line<T>>(detail::fill_line(detail::value_of<T>(value, at), size, at));
}

}  // namespace kiln
