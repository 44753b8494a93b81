#pragma once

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

// The value that one of two callables gives. Only that one runs.
template <class Then, class Else>
auto if_else(detail::Condition condition, Then&& if_true, Else&& if_false) {
  using T = detail::Common<std::remove_cvref_t<decltype(if_true())>, std::remove_cvref_t<decltype(if_false())>>;
  const detail::Handle branch = detail::open_if(condition);
  const detail::Value first = detail::value_of<T>(if_true(), condition.at);
  detail::close_arm(branch);
  detail::open_else(branch, condition.at);
  const detail::Value second = detail::value_of<T>(if_false(), condition.at);
  detail::close_arm(branch);
  return detail::wrap<T>(detail::join_arms(branch, first, second));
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
