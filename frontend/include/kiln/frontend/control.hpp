#pragma once

#include <kiln/frontend/value.hpp>
#include <kiln/frontend/zip.hpp>

namespace kiln {
namespace detail {

struct DoNothing {
  void operator()() const {}
};

// Traces one arm of a branch. A C++ `return` in an arm only leaves the lambda, so `if_(c, [&] { return; })` does not
// end the unit, as its author probably intended. That mistake cannot be detected in general, but an arm that captures
// nothing and traces nothing can have no purpose, so it is reported as an error.
template <class Body>
void trace_arm(Handle branch, Body& body, SourceLine at) {
  static_assert(std::is_void_v<decltype(body())>,
                "kiln: an arm gives no value: use if_else or return_if, or assign to a Var");
  constexpr bool kCapturesNothing = std::is_empty_v<Body> || std::is_function_v<std::remove_pointer_t<Body>>;
  const u64 calls = count_calls();
  body();
  if (kCapturesNothing && !std::is_base_of_v<DoNothing, Body> && count_calls() == calls) refuse_empty_arm(at);
  close_arm(branch);
}

// The result of `if_`, on which `.else_(body)` may be called.
class Branch {
 public:
  explicit Branch(Handle branch) : branch_(branch) {}

  template <class Body>
  void else_(Body&& body, SourceLine at = {}) && {
    open_else(branch_, at);
    trace_arm(branch_, body, at);
  }

 private:
  Handle branch_;
};

// The result of `switch_`, to which `case_` and `default_` add cases. A case does not fall through to the next.
class Switch {
 public:
  explicit Switch(Use selector) : cases_(selector) {}

  template <class Body>
  Switch& case_(std::initializer_list<WideInteger> labels, Body&& body, SourceLine at = {}) {
    trace_arm(cases_.open_case(labels, at), body, at);
    return *this;
  }

  template <HostInteger Label, class Body>
  Switch& case_(Label label, Body&& body, SourceLine at = {}) {
    return case_({WideInteger(label)}, body, at);
  }

  template <class Body>
  void default_(Body&& body, SourceLine at = {}) {
    trace_arm(cases_.open_default(at), body, at);
  }

 private:
  Cases cases_;
};

// Reads an arm's result while the arm is still open, so that a `Var` gives the value that it has at the arm's end.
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

// Pass this as the body of an arm or a case that is meant to be empty.
inline constexpr detail::DoNothing do_nothing;  // NOLINT(*-identifier-naming): it stands for a function.

// A run-time branch: `if_(x > 0, [&] { ... }).else_([&] { ... })`. C++ calls `body` once, to trace it. On the device,
// the traced code runs only in the units where the condition holds.
template <class Body>
detail::Branch if_(detail::Condition condition, Body&& body) {
  const detail::Handle branch = detail::open_if(condition);
  detail::trace_arm(branch, body, condition.at);
  return detail::Branch(branch);
}

// A run-time branch that yields a value or a struct of values: `if_else(i < n, [&] { return a[i]; }, [] { return 0;
// })`. Both callables are traced but, unlike with `select`, each unit runs only the one that its condition chooses.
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

// A run-time branch on an integer, which is read once: `switch_(x).case_(0, λ).case_({1, 2},
// λ).default_(λ)`. Unlike C++'s `break`, a `break_if` in a case leaves the enclosing loop.
template <detail::Number X>
detail::Switch switch_(const X& selector, detail::SourceLine at = {}) {
  using T = detail::TypeOf<X>;
  static_assert(detail::kLaneType<T>.is_integer() && !detail::IsLine<T>, "kiln: switch_ takes a scalar integer");
  return detail::Switch({detail::value_of<T>(selector, at), at});
}

// In the units where the condition holds, these leave the innermost traced loop, or go on to its next iteration.
inline void break_if(detail::Condition condition) { detail::jump_if(ir::Op::break_, condition); }
inline void continue_if(detail::Condition condition) { detail::jump_if(ir::Op::continue_, condition); }

// Ends the kernel for the units where the condition holds, even when it is called from a helper function.
inline void return_if(detail::Condition condition) { detail::jump_if(ir::Op::return_, condition); }

// A run-time loop, which runs `body` for as long as `test` returns true: `while_([&] { return n > 1; }, [&] { ... })`.
template <class Test, class Body>
void while_(Test&& test, Body&& body, detail::SourceLine at = {}) {
  for (bool again = true; again;) {
    const detail::Loop loop = detail::open_loop(at);
    const detail::Condition holds(test(), at);
    detail::jump_if(ir::Op::break_, {detail::apply(ir::Op::bit_not, {holds.value}, at), at});
    body();
    again = detail::close_loop(loop);
  }
}

}  // namespace kiln
