#pragma once

#include <kiln/frontend/trace/memory.hpp>
#include <kiln/frontend/value.hpp>

namespace kiln {
namespace detail {

// The compound assignments of a `Target`, which is a reference to a variable or to an element.
template <class Target, class T>
class Updates {
  using enum ir::Op;

  template <ir::Op kOp>
  using Right = Operand<T, fit_of(kOp, 1)>;

  template <ir::Op kOp>
  static decltype(auto) update(Target target, const Right<kOp>& operand) {
    const Val<T> result = operate<kOp, T>({value_of<T>(target, operand.at), operand.value}, operand.at);
    return static_cast<Target>(target) = Operand<T>(result, operand.at);
  }

  template <ir::Op kOp>
  static Val<T> step(Target target) {
    Val<T> before(target, kSameLine);
    update<kOp>(static_cast<Target>(target), {1, kSameLine});
    return before;
  }

  friend decltype(auto) operator+=(Target a, Right<add> b) { return update<add>(static_cast<Target>(a), b); }
  friend decltype(auto) operator-=(Target a, Right<sub> b) { return update<sub>(static_cast<Target>(a), b); }
  friend decltype(auto) operator*=(Target a, Right<mul> b) { return update<mul>(static_cast<Target>(a), b); }
  friend decltype(auto) operator/=(Target a, Right<div> b) { return update<div>(static_cast<Target>(a), b); }
  friend decltype(auto) operator%=(Target a, Right<rem> b) { return update<rem>(static_cast<Target>(a), b); }
  friend decltype(auto) operator&=(Target a, Right<bit_and> b) { return update<bit_and>(static_cast<Target>(a), b); }
  friend decltype(auto) operator|=(Target a, Right<bit_or> b) { return update<bit_or>(static_cast<Target>(a), b); }
  friend decltype(auto) operator^=(Target a, Right<bit_xor> b) { return update<bit_xor>(static_cast<Target>(a), b); }
  friend decltype(auto) operator<<=(Target a, Right<shl> b) { return update<shl>(static_cast<Target>(a), b); }
  friend decltype(auto) operator>>=(Target a, Right<shr> b) { return update<shr>(static_cast<Target>(a), b); }
  friend decltype(auto) operator++(Target a) { return update<add>(static_cast<Target>(a), {1, kSameLine}); }
  friend decltype(auto) operator--(Target a) { return update<sub>(static_cast<Target>(a), {1, kSameLine}); }
  friend Val<T> operator++(Target a, int) { return step<add>(static_cast<Target>(a)); }
  friend Val<T> operator--(Target a, int) { return step<sub>(static_cast<Target>(a)); }
};

// The result of `a[i]`. It loads the element at once, and can be assigned to only while it is a temporary. So in
// `auto v = a[i]; a[i] = 0;` the copy `v` keeps the old value. A load whose result is unused costs nothing.
template <class T>
class Element : public Val<std::remove_const_t<T>>, Updates<Element<T>&&, std::remove_const_t<T>> {
  using Plain = std::remove_const_t<T>;
  using Lane = std::conditional_t<std::is_const_v<T>, const LaneOf<T>, LaneOf<T>>;

 public:
  Element(const Place& place, SourceLine at) : Val<Plain>(detail::load(place, at)), place_(place), at_(at) {}
  Element(const Element&) = default;
  ~Element() = default;

  // NOLINTBEGIN(*-unconventional-assign-operator): it gives the value that was stored.
  Val<Plain> operator=(Operand<Plain> value) && {
    static_assert(!std::is_const_v<T>, "kiln: an element of an Array<const T> cannot be assigned to");
    detail::store(place_, {value.value, at_});
    return wrap<Plain>(value.value);
  }
  Val<Plain> operator=(const Element& other) && { return std::move(*this) = Operand<Plain>(other, at_); }
  // NOLINTEND(*-unconventional-assign-operator)
  void operator=(Operand<Plain> /*value*/) const& {  // NOLINT(*-unconventional-assign-operator)
    static_assert(kNever<T>, "kiln: this is a copy of an element: assign to a[i], or declare it as a Var");
  }

  Element<Lane> operator[](Index lane) &&
    requires IsLine<T>
  {
    return {lane_of(place_, lane), lane.at};
  }

  Val<LaneOf<T>> operator[](Index lane) const&
    requires IsLine<T>
  {
    return Val<Plain>::operator[](lane);
  }

 private:
  Place place_;
  SourceLine at_;
};

}  // namespace detail

// A mutable variable in a kernel, private to each unit. It is initialised, to zero by default, each time that its
// declaration runs. A copy is a separate variable. A `Var<Line<T>>` that is initialised with a scalar takes its size
// from the lines that are assigned to it.
template <class T>
class Var : public detail::Operators<T>, detail::Updates<Var<T>&, T> {
  static_assert(detail::ValueType<T> && !std::is_const_v<T>, "kiln: a Var holds an element type, or a Line of one");

 public:
  Var(detail::SourceLine at = {}) : Var(0, at) {}

  template <detail::StandsFor<T> X>
  Var(const X& initial, detail::SourceLine at = {})
      : place_(detail::declare_variable(detail::value_of<T>(initial, at), detail::IsLine<T>, at)) {}

  Var(const Var& other, detail::SourceLine at = {}) : Var(Val<T>(other, at), at) {}
  ~Var() = default;

  Var& operator=(detail::Operand<T> value) {
    detail::store(place_, value);
    return *this;
  }

  // The copy assignment takes a volatile reference, which cannot bind a temporary. A value that merely converts to a
  // `Var` therefore matches only the overload above.
  // NOLINTNEXTLINE(*-unhandled-self-assignment,*-unconventional-assign-operator): it loads, then stores.
  Var& operator=(const volatile Var& other) {
    *this = detail::Operand<T>(const_cast<const Var&>(other), detail::kSameLine);
    return *this;
  }

  [[nodiscard]] u32 size(detail::SourceLine at = {}) const
    requires detail::IsLine<T>
  {
    return detail::line_size(place_.array, at);
  }

  detail::Element<detail::LaneOf<T>> operator[](detail::Index lane)
    requires detail::IsLine<T>
  {
    return {detail::lane_of(place_, lane), lane.at};
  }

  Val<detail::LaneOf<T>> operator[](detail::Index lane) const
    requires detail::IsLine<T>
  {
    return Val<T>(*this, lane.at)[lane];
  }

 private:
  friend detail::Access;

  [[nodiscard]] detail::Value current(detail::SourceLine at) const { return detail::load(place_, at); }

  detail::Place place_;
};

template <detail::Number X>
Var(const X&) -> Var<detail::TypeOf<X>>;

}  // namespace kiln
