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

// The left operand of && or ||. C++ converts it before it evaluates the right one, which so lands in the open region.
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

// Gives `value += 1` and its kin one line of explanation, in place of a list of candidates. A temporary does not match,
// so `a[i] += 1` is left to `Updates`.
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

// The logical operators compete with C++'s own, which `operator bool` makes viable, so an operand must match exactly.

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

// A value in a kernel. It never changes.
template <class T>
class Val : public detail::Operators<T>, detail::NoUpdates<T> {
  static_assert(detail::ValueType<T> && !std::is_const_v<T>, "kiln: a Val holds an element type, or a Line of one");

 public:
  template <detail::StandsFor<T> X>
  Val(const X& number, detail::SourceLine at = {}) : value_(detail::value_of<T>(number, at)) {}

  Val(const Val&) = default;
  ~Val() = default;

  // The first keeps C++ from writing a copy assignment, and loses to the second, whose message is better.
  // NOLINTBEGIN(*-unconventional-assign-operator)
  void operator=(const volatile Val&) const volatile = delete;
  template <class X>
  void operator=(X&& /*value*/) const {  // NOLINT(*-missing-std-forward)
    detail::refuse_assignment<X>();
  }
  // NOLINTEND(*-unconventional-assign-operator)

  [[nodiscard]] u32 size(detail::SourceLine at = {}) const
    requires detail::IsLine<T>
  {
    return detail::line_size(value_, at);
  }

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

// Converts each lane. A float becomes an integer by truncating and saturating, and NaN becomes 0.
template <class To, detail::Number X>
auto cast(const X& value, detail::SourceLine at = {}) {
  using From = detail::TypeOf<X>;
  using Result = std::conditional_t<detail::IsLine<To>, To, detail::ShapedLike<From, To>>;
  return detail::wrap<Result>(
      detail::convert(ir::Op::cast, detail::kLaneType<To>.scalar, detail::value_of<From>(value, at), at));
}

// The same bits, as another number of the same width.
template <class To, detail::Number X>
auto bitcast(const X& value, detail::SourceLine at = {}) {
  using From = detail::TypeOf<X>;
  using Result = std::conditional_t<detail::IsLine<To>, To, detail::ShapedLike<From, To>>;
  static_assert(detail::kLaneType<To>.width() == detail::kLaneType<From>.width(), "kiln: bitcast keeps the width");
  detail::check_domain<ir::Op::bitcast, To>();
  return detail::wrap<Result>(
      detail::convert(ir::Op::bitcast, detail::kLaneType<To>.scalar, detail::value_of<From>(value, at), at));
}

// Both values are evaluated. A line of conditions chooses lane by lane.
template <detail::Number C, detail::Number A, detail::Number B>
auto select(const C& condition, const A& if_true, const B& if_false, detail::SourceLine at = {}) {
  using Test = detail::TypeOf<C>;
  using T = std::conditional_t<detail::IsLine<Test>, Line<detail::LaneOf<detail::Common<A, B>>>, detail::Common<A, B>>;
  static_assert(detail::kLaneType<Test>.is_bool(), "kiln: a condition must be a bool, such as x != 0");
  return detail::operate<ir::Op::select, T>(
      {detail::value_of<Test>(condition, at), detail::value_of<T>(if_true, at), detail::value_of<T>(if_false, at)}, at);
}

// A line of these scalars.
template <detail::Number... X>
Val<Line<detail::Common<X...>>> line_of(const X&... lanes) {
  using T = detail::Common<X...>;
  return detail::wrap<Line<T>>(
      detail::make_line({detail::value_of<T>(lanes, detail::kSameLine)...}, detail::kSameLine));
}

// A line with one scalar in each of its `size` lanes.
template <detail::Number X>
Val<Line<detail::TypeOf<X>>> line_filled_with(const X& value, detail::WideInteger size, detail::SourceLine at = {}) {
  using T = detail::TypeOf<X>;
  return detail::wrap<Line<T>>(detail::fill_line(detail::value_of<T>(value, at), size, at));
}

}  // namespace kiln
