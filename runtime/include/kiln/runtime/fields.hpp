#pragma once

#include <kiln/runtime/element_types.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// Reflection on the members of a user's struct, which needs no macro or trait from the user. The struct must be an
// aggregate with 1 to 16 members.
namespace kiln::detail {

inline constexpr std::size_t kMaxFields = 16;

// Converts to any type, so that it can initialise any one member of an S. Unions are excluded, because a structured
// binding cannot name an anonymous union.
template <class S, std::size_t>
struct AnyField {
  template <class T>
    requires(!std::is_same_v<T, S> && !std::is_union_v<T>)
  operator T() const;
};

template <class S>
struct AnyBase {
  template <class T>
    requires std::is_base_of_v<T, S>
  operator T() const;
};

// Counts the members of S as the largest number of initialisers that it accepts, trying from one past the limit down.
template <class S, std::size_t... kIndex>
constexpr std::size_t count_fields(std::index_sequence<kIndex...> /*tried*/) {
  if constexpr (sizeof...(kIndex) == 0 || requires { S{AnyField<S, kIndex>{}...}; }) {
    return sizeof...(kIndex);
  } else {
    return count_fields<S>(std::make_index_sequence<sizeof...(kIndex) - 1>{});
  }
}

template <class S>
inline constexpr std::size_t kFieldCount = count_fields<S>(std::make_index_sequence<kMaxFields + 1>{});

template <class S>
concept Struct = std::is_class_v<S> && std::is_aggregate_v<S> && !std::is_empty_v<S>;

// Whether the initialisers of S are its members, one for one. `kIndex` counts all but the first.
template <class S, std::size_t... kIndex>
constexpr bool initialisers_are_fields(std::index_sequence<kIndex...> /*later*/) {
  using First = AnyField<S, kMaxFields>;
  // Braces take an initialiser for each element of an array, and parentheses do not.
  constexpr bool kHasArray = !requires { S(First{}, AnyField<S, kIndex>{}...); };
  constexpr bool kHasMore = requires { S{First{}, AnyField<S, kIndex>{}..., {}}; };
  constexpr bool kHasBase = requires { S{AnyBase<S>{}, AnyField<S, kIndex>{}...}; };
  return !kHasArray && !kHasMore && !kHasBase;
}

// A structured binding uses `get` on such a type, and ignores its actual members.
template <class S>
concept TupleLike = requires { std::tuple_size<S>{}; };

// A struct on which `visit_fields` is sure to compile.
template <class S>
concept FlatStruct = Struct<S> && kFieldCount<S> >= 1 && kFieldCount<S> <= kMaxFields && !TupleLike<S> &&
                     initialisers_are_fields<S>(std::make_index_sequence<kFieldCount<S> - 1>{});

// Calls `visit` once, with all the members.
template <Struct S, class Visit>
auto visit_fields(const S& object, const Visit& visit) {
  constexpr std::size_t kCount = kFieldCount<S>;
  if constexpr (kCount == 1) {
    auto& [a] = object;
    return visit(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = object;
    return visit(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = object;
    return visit(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = object;
    return visit(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = object;
    return visit(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    auto& [a, b, c, d, e, f] = object;
    return visit(a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = object;
    return visit(a, b, c, d, e, f, g);
  } else if constexpr (kCount == 8) {
    auto& [a, b, c, d, e, f, g, h] = object;
    return visit(a, b, c, d, e, f, g, h);
  } else if constexpr (kCount == 9) {
    auto& [a, b, c, d, e, f, g, h, i] = object;
    return visit(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kCount == 10) {
    auto& [a, b, c, d, e, f, g, h, i, j] = object;
    return visit(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (kCount == 11) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (kCount == 12) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l);
  } else if constexpr (kCount == 13) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l, m);
  } else if constexpr (kCount == 14) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  } else if constexpr (kCount == 15) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
  } else if constexpr (kCount == 16) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = object;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
  } else {
    static_assert(kNever<S>, "kiln: a struct has from 1 to 16 members: nest some in another");
  }
}

template <Struct S>
auto fields_of(const S& object) {
  return visit_fields(object, [](const auto&... field) { return std::tie(field...); });
}

template <template <class...> class Holder, class Fields>
struct HoldFields;

template <template <class...> class Holder, class... Field>
struct HoldFields<Holder, std::tuple<Field...>> {
  using Type = Holder<std::remove_cvref_t<Field>...>;
};

// `Holder<M1, M2, ...>`, where those are the types of the members of S.
template <template <class...> class Holder, class S>
using WithFieldsOf = typename HoldFields<Holder, decltype(fields_of(std::declval<const S&>()))>::Type;

}  // namespace kiln::detail
