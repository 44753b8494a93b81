#pragma once

#include <kiln/frontend/value.hpp>
#include <kiln/runtime/fields.hpp>

namespace kiln::detail {

// Combines two `Val`s, or two structs of them member by member, with `combine(a, b)`.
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
