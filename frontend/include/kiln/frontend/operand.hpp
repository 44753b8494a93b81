#pragma once

#include <kiln/frontend/trace/values.hpp>
#include <kiln/frontend/traits.hpp>

// Parameter types that accept any traced value or host number. Their converting constructors capture the caller's
// source line in a default argument. That is how operators, which cannot have default arguments, learn their line.
namespace kiln::detail {

// Gives the frontend access to the private handles of the public classes, which keeps them out of those interfaces.
struct Access {
  template <class X>
  static Value value(const X& traced, SourceLine at) {
    return traced.current(at);
  }

  template <class Array>
  static const auto& span(const Array& array) {
    return array.span_;
  }

  template <class X, class... Parts>
  static X make(const Parts&... parts) {
    return X(parts...);
  }
};

template <class T, class X>
Value value_of(const X& number, SourceLine at, Fit fit = Fit::exact) {
  using Lane = LaneOf<T>;
  if constexpr (Traced<X>) {
    static_assert(std::is_same_v<LaneOf<TypeOf<X>>, Lane>,
                  "kiln: traced values of two types do not mix: use cast<T>()");
    static_assert(IsLine<T> || !IsLine<TypeOf<X>>, "kiln: a line cannot stand for a scalar: take a lane with [i]");
    return Access::value(number, at);
  } else if constexpr (kLaneType<T>.is_float() || HostInteger<X>) {
    return literal(kScalarOf<Lane>, number, fit, at);
  } else {
    static_assert(kNever<X>, "kiln: a floating-point number cannot take an integer's type: cast<f32>() the integer");
    return {};
  }
}

// An operand of type T. It also accepts a value of the wrong element type, so that the user sees the static_assert in
// `value_of` and not a list of failed overloads.
template <class T, Fit kFit = Fit::exact>
struct Operand : Use {
  template <Number X>
    requires(IsLine<T> || !IsLine<TypeOf<X>>)
  Operand(const X& number, SourceLine line = {}) : Use{value_of<T>(number, line, kFit), line} {}
};

// An operator's left operand. Unlike `Operand` it rejects other traced types, so that only one overload is ever viable.
template <class T, Fit kFit = Fit::exact>
struct LeftOperand : Use {
  template <class X>
    requires(TracedAs<X, T> || HostNumber<X>)
  LeftOperand(const X& number, SourceLine line = {}) : Use{value_of<T>(number, line, kFit), line} {}
};

// A scalar of any integer type.
struct Index : Use {
  template <Number X>
  Index(const X& number, SourceLine line = {}) : Use{index_of(number, line), line} {}

 private:
  template <class X>
  static Value index_of(const X& number, SourceLine line) {
    static_assert(kLaneType<TypeOf<X>>.is_integer() && !IsLine<TypeOf<X>>, "kiln: an index must be a scalar integer");
    if constexpr (HostInteger<X>) {
      if (WideInteger(number).fits(ir::kU32)) return value_of<u32>(number, line);
    }
    return value_of<TypeOf<X>>(number, line);
  }
};

struct Condition : Use {
  template <Number X>
  Condition(const X& condition, SourceLine line = {}) : Use{value_of<TypeOf<X>>(condition, line), line} {
    static_assert(std::is_same_v<TypeOf<X>, bool>, "kiln: a condition must be a scalar bool, such as x != 0");
  }
};

}  // namespace kiln::detail
