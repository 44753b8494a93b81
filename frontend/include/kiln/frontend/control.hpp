#pragma once

#include <kiln/frontend/fields.hpp>
#include <kiln/frontend/value.hpp>

namespace kiln {
namespace detail {

// What `if_` gives.
class Branch {
 public:
  explicit Branch(Handle branch) : branch_(branch) {}

  template <class Body>
  void else_(Body&& body, SourceLine at = {}) && {
    open_else(branch_, at);
    body();
    close_arm(branch_);
  }

 private:
  Handle branch_;
};

// What `switch_` gives. A case does not fall through to the next.
class Switch {
 public:
  explicit Switch(Use selector) : cases_(selector) {}

  template <class Body>
  Switch& case_(std::initializer_list<WideInteger> labels, Body&& body, SourceLine at = {}) {
    trace(cases_.open_case(labels, at), body);
    return *this;
  }

  template <HostInteger Label, class Body>
  Switch& case_(Label label, Body&& body, SourceLine at = {}) {
    return case_({WideInteger(label)}, body, at);
  }

  template <class Body>
  void default_(Body&& body, SourceLine at = {}) {
    trace(cases_.open_default(at), body);
  }

 private:
  template <class Body>
  static void trace(Handle branch, Body& body) {
    static_assert(std::is_void_v<decltype(body())>, "kiln: the body of a case gives no value: assign to a Var");
    body();
    close_arm(branch);
  }

  Cases cases_;
};

// What an arm gives, as it is when the arm ends.
template <class T, class X>
auto leaving_arm(const X& given, SourceLine at) {
  if constexpr (Struct<T>) {
    return T(given);
  } else {
    return wrap<T>(value_of<T>(given, at));
  }
}

template <class A, class B>
constexpr auto arms_sample() {
  if constexpr (Numbers<A, B>) {
    return std::type_identity<Common<A, B>>{};
  } else {
    return std::type_identity<std::conditional_t<Struct<A>, A, B>>{};
  }
}

}  // namespace detail

// Traces `body` once. It runs in the units where the condition holds.
template <class Body>
detail::Branch if_(detail::Condition condition, Body&& body) {
  static_assert(std::is_void_v<decltype(body())>, "kiln: the body of if_ gives no value: use if_else or return_if");
  const detail::Handle branch = detail::open_if(condition);
  body();
  detail::close_arm(branch);
  return detail::Branch(branch);
}

// The value or the struct that one of two callables gives. Only that one runs.
template <class Then, class Else>
auto if_else(detail::Condition condition, Then&& if_true, Else&& if_false) {
  using T = typename decltype(detail::arms_sample<std::remove_cvref_t<decltype(if_true())>,
                                                  std::remove_cvref_t<decltype(if_false())>>())::type;
  const detail::Handle branch = detail::open_if(condition);
  const auto first = detail::leaving_arm<T>(if_true(), condition.at);
  detail::close_arm(branch);
  detail::open_else(branch, condition.at);
  const auto second = detail::leaving_arm<T>(if_false(), condition.at);
  detail::close_arm(branch);
  return detail::zip_values(first, second,
                            [&](detail::Value a, detail::Value b) { return detail::join_arms(branch, a, b); });
}

// Reads an integer once: switch_(x).case_(0, λ).case_({1, 2}, λ).default_(λ). `break_if` in a case leaves the loop
// around it.
template <detail::Number X>
detail::Switch switch_(const X& selector, detail::SourceLine at = {}) {
  using T = detail::TypeOf<X>;
  static_assert(detail::kLaneType<T>.is_integer() && !detail::IsLine<T>, "kiln: switch_ takes a scalar integer");
  return detail::Switch({detail::value_of<T>(selector, at), at});
}

inline void break_if(detail::Condition condition) { detail::jump_if(ir::Op::break_, condition); }
inline void continue_if(detail::Condition condition) { detail::jump_if(ir::Op::continue_, condition); }

// Ends the unit, from within a helper function too.
inline void return_if(detail::Condition condition) { detail::jump_if(ir::Op::return_, condition); }

// Runs `body` for as long as `test` gives true.
template <class Test, class Body>
void while_(Test&& test, Body&& body, detail::SourceLine at = {}) {
  const detail::Handle loop = detail::open_loop(at);
  const detail::Condition holds(test(), at);
  detail::jump_if(ir::Op::break_, {detail::apply(ir::Op::bit_not, {holds.value}, at), at});
  body();
  detail::close_loop(loop);
}

}  // namespace kiln
