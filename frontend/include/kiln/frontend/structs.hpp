#pragma once

#include <kiln/frontend/variable.hpp>
#include <kiln/frontend/zip.hpp>
#include <kiln/support/error.hpp>

// Lets a struct of `Val`s, or of other such structs, be used as one value.
namespace kiln {
namespace detail {

template <class Field>
struct VariableTraits {
  static_assert(Struct<Field>, "kiln: a struct that is used as a value holds only Vals, and structs of them");
  using Type = Var<Field>;
};
template <class T>
struct VariableTraits<Val<T>> {
  using Type = Var<T>;
};

template <class Field>
using VariableFor = typename VariableTraits<Field>::Type;

template <class T>
auto snapshot(const Var<T>& variable) {
  if constexpr (Struct<T>) {
    return *variable;
  } else {
    return Val<T>(variable, kSameLine);
  }
}

template <class... Field>
using Variables = std::tuple<VariableFor<Field>...>;

}  // namespace detail

// Chooses between two structs, member by member.
template <detail::Struct S>
S select(detail::Condition condition, const S& if_true, const std::type_identity_t<S>& if_false) {
  return detail::zip_values(if_true, if_false, [&](detail::Value a, detail::Value b) {
    return detail::apply(ir::Op::select, {condition.value, a, b}, condition.at);
  });
}

// A variable that holds a struct of `Val`s. `*v` and `v->x` read it, and `v[&S::x]` is the variable for one member.
template <detail::Struct S>
class Var<S> {
 public:
  Var(const S& initial) : sample_(initial), members_(detail::fields_of(initial)) {}
  Var(const Var& other) : Var(*other) {}
  ~Var() = default;

  Var& operator=(const S& value) {
    members_ = detail::fields_of(value);
    return *this;
  }

  // NOLINTNEXTLINE(*-unhandled-self-assignment,*-unconventional-assign-operator): it loads, then stores.
  Var& operator=(const Var& other) { return *this = *other; }

  S operator*() const {
    return std::apply([](const auto&... member) { return S{detail::snapshot(member)...}; }, members_);
  }
  operator S() const { return **this; }

  auto operator->() const {
    struct Snapshot {
      S value;
      const S* operator->() const { return &value; }
    };
    return Snapshot{**this};
  }

  template <class Field>
  detail::VariableFor<Field>& operator[](Field S::* member) {
    return find<0>(sample_.*member);
  }

 private:
  using Members = detail::WithFieldsOf<detail::Variables, S>;

  template <std::size_t kIndex, class Field>
  detail::VariableFor<Field>& find(const Field& wanted) {
    if constexpr (kIndex == detail::kFieldCount<S>) {
      support::internal_error("a member is not in its struct");
    } else {
      if constexpr (std::is_same_v<std::tuple_element_t<kIndex, Members>, detail::VariableFor<Field>>) {
        if (&std::get<kIndex>(detail::fields_of(sample_)) == &wanted) return std::get<kIndex>(members_);
      }
      return find<kIndex + 1>(wanted);
    }
  }

  S sample_;  // `operator[]` applies a member pointer to this struct to find the member's index.
  Members members_;
};

template <detail::Struct S>
Var(const S&) -> Var<S>;

// Returns a copy of a struct in which each `Val` is replaced by `function(val)`, called in declaration order. A traced
// value that is not a struct is treated as a single member.
template <class X, class Function>
auto map_members(const X& value, const Function& function) {
  if constexpr (detail::Traced<X>) {
    using Member = Val<detail::TypeOf<X>>;
    return Member(function(Member(value, detail::kSameLine)));
  } else if constexpr (detail::Struct<X>) {
    return std::apply([&](const auto&... member) { return X{map_members(member, function)...}; },
                      detail::fields_of(value));
  } else {
    return map_members(detail::snapshot(value), function);
  }
}

}  // namespace kiln
