#pragma once

#include <kiln/frontend/value.hpp>

#include <tuple>
#include <utility>

// Takes a user's struct apart, with no macro and no trait to write: it is an aggregate of 1 to 16 members.
namespace kiln::detail {

inline constexpr std::size_t kMaxFields = 16;

template <std::size_t>
struct AnyField {
  template <class T>
  operator T() const;
};

// The most initialisers that it takes, trying from one past the limit down.
template <class S, std::size_t... kIndex>
constexpr std::size_t count_fields(std::index_sequence<kIndex...> /*tried*/) {
  if constexpr (sizeof...(kIndex) == 0 || requires { S{AnyField<kIndex>{}...}; }) {
    return sizeof...(kIndex);
  } else {
    return count_fields<S>(std::make_index_sequence<sizeof...(kIndex) - 1>{});
  }
}

template <class S>
inline constexpr std::size_t kFieldCount = count_fields<S>(std::make_index_sequence<kMaxFields + 1>{});

template <class S>
concept Struct = std::is_class_v<S> && std::is_aggregate_v<S> && !std::is_empty_v<S>;

template <Struct S>
auto fields_of(const S& object) {
  constexpr std::size_t kCount = kFieldCount<S>;
  if constexpr (kCount == 1) {
    auto& [a] = object;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = object;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = object;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = object;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = object;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    auto& [a, b, c, d, e, f] = object;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = object;
    return std::tie(a, b, c, d, e, f, g);
  } else if constexpr (kCount == 8) {
    auto& [a, b, c, d, e, f, g, h] = object;
    return std::tie(a, b, c, d, e, f, g, h);
  } else if constexpr (kCount == 9) {
    auto& [a, b, c, d, e, f, g, h, i] = object;
    return std::tie(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kCount == 10) {
    auto& [a, b, c, d, e, f, g, h, i, j] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (kCount == 11) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (kCount == 12) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l);
  } else if constexpr (kCount == 13) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m);
  } else if constexpr (kCount == 14) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
  } else if constexpr (kCount == 15) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
  } else if constexpr (kCount == 16) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = object;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
  } else {
    static_assert(kNever<S>, "kiln: a struct has from 1 to 16 members: nest some in another");
  }
}

template <template <class...> class Holder, class Fields>
struct HoldFields;
template <template <class...> class Holder, class... Field>
struct HoldFields<Holder, std::tuple<Field...>> {
  using Type = Holder<std::remove_cvref_t<Field>...>;
};

// `Holder` of the members' types.
template <template <class...> class Holder, class S>
using WithFieldsOf = typename HoldFields<Holder, decltype(fields_of(std::declval<const S&>()))>::Type;

// Makes each `Val` of the result from those in the same place of two others.
template <class T, class Combine>
Val<T> zip_values(const Val<T>& a, const Val<T>& b, const Combine& combine) {
  return wrap<T>(combine(Access::value(a, kSameLine), Access::value(b, kSameLine)));
}

template <class S, class Combine>
S zip_values(const S& a, const S& b, const Combine& combine) {
  static_assert(Struct<S>, "kiln: a struct that is used as a value holds only Vals, and structs of them");
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return S{zip_values(std::get<kIndex>(fields_of(a)), std::get<kIndex>(fields_of(b)), combine)...};
  }(std::make_index_sequence<kFieldCount<S>>{});
}

}  // namespace kiln::detail
