#pragma once

#include <kiln/ir/op.hpp>
#include <kiln/runtime/element_types.hpp>

#include <type_traits>

namespace kiln {

// Marks a short vector of T that one unit holds, as in `Val<Line<f32>>` or `Array<Line<f32>>`. Its elements are called
// lanes. Their number is known during tracing, but is not part of the C++ type.
template <class T>
struct Line {};

namespace detail {

template <class T>
struct LineTraits {
  using Lane = T;
  template <class Other>
  using With = Other;
};

template <class T>
struct LineTraits<Line<T>> {
  using Lane = T;
  template <class Other>
  using With = Line<Other>;
};

template <class T>
using LaneOf = typename LineTraits<std::remove_const_t<T>>::Lane;

// `Line<Other>` if T is a line, and otherwise `Other`.
template <class T, class Other>
using ShapedLike = typename LineTraits<T>::template With<Other>;

template <class T>
concept IsLine = !std::is_same_v<LaneOf<T>, std::remove_const_t<T>>;

template <class T>
concept ValueType = ElementType<LaneOf<T>>;

template <class T>
inline constexpr ir::Type kLaneType{kScalarOf<LaneOf<T>>};

// A `Val`, a `Var` or an array's element.
template <class X>
concept Traced = requires { typename X::TracedType; };

template <class X>
concept Number = Traced<X> || HostNumber<X>;

template <class... X>
concept Numbers = (Number<X> && ...);

template <class... X>
concept SomeTraced = Numbers<X...> && (Traced<X> || ...);

// The type of a traced value, or the element type that holds a host number.
template <class X>
constexpr auto type_sample() {
  if constexpr (Traced<X>) {
    return typename X::TracedType{};
  } else if constexpr (ElementType<X>) {
    return X{};
  } else if constexpr (std::is_floating_point_v<X>) {
    return f64{};
  } else if constexpr (sizeof(X) <= sizeof(i32)) {
    return +X{};
  } else {
    return std::conditional_t<std::is_signed_v<decltype(+X{})>, i64, u64>{};
  }
}

template <class X>
using TypeOf = decltype(type_sample<X>());

template <class First, class... Rest>
constexpr auto common_lane_sample() {
  if constexpr (Traced<First>) {
    return LaneOf<TypeOf<First>>{};
  } else if constexpr ((Traced<Rest> || ...)) {
    return common_lane_sample<Rest...>();
  } else {
    return TypeOf<std::common_type_t<First, Rest...>>{};
  }
}

// The common type of some operands: the element type of the first traced one, as a line if any operand is a line.
template <class... X>
using Common = std::conditional_t<(IsLine<TypeOf<X>> || ...), Line<decltype(common_lane_sample<X...>())>,
                                  decltype(common_lane_sample<X...>())>;

template <class X, class T>
concept TracedAs = Traced<X> && (std::is_same_v<TypeOf<X>, T> || std::is_same_v<TypeOf<X>, LaneOf<T>>);

// Whether an X is accepted where a `Val<T>` is expected.
template <class X, class T>
concept StandsFor = TracedAs<X, T> || HostInteger<X> || (HostNumber<X> && kLaneType<T>.is_float());

// Checks at compile time that the operation accepts type T, according to its row in `ops.def`.
template <ir::Op kOp, class T>
constexpr void check_domain() {
  using enum ir::Domain;
  constexpr ir::Domain kDomain = info(kOp).domain;
  constexpr ir::Type kType = kLaneType<T>;
  constexpr bool kIsWord = kType.scalar_bytes() >= 4;
  static_assert((kDomain != number && kDomain != stored) || !kType.is_bool(),
                "kiln: this operation takes numbers: cast<T>() the bool");
  static_assert((kDomain != number && kDomain != floating) || !kType.is_fp8(),
                "kiln: a float of 8 bits is only stored and converted: cast<f32>() it");
  static_assert(kDomain != int32 || kType == ir::kI32 || kType == ir::kU32, "kiln: this operation takes i32 or u32");
  static_assert(kDomain != integer || kType.is_integer(), "kiln: this operation takes integers");
  static_assert(kDomain != floating || kType.is_float(), "kiln: this operation takes floats: cast<f32>() the value");
  static_assert(kDomain != logical || !kType.is_float(), "kiln: this operation takes integers or bools");
  static_assert(kDomain != boolean || kType.is_bool(), "kiln: this operation takes bools");
  static_assert(kDomain != extent || kType == ir::kU32 || kType == ir::kU64, "kiln: a position or size is u32 or u64");
  static_assert(kDomain != word || kIsWord, "kiln: this atomic takes a number of 32 or 64 bits");
  static_assert(kDomain != int_word || (kIsWord && kType.is_integer()),
                "kiln: this atomic takes an integer of 32 or 64 bits");
}

}  // namespace detail
}  // namespace kiln
