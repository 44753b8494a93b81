#pragma once

#include <kiln/frontend/value.hpp>

#include <string_view>

// Printing and assertions in a kernel. The launch of a kernel that uses either one blocks until the kernel has ended.
namespace kiln {
namespace detail {

struct Message {
  template <class Text>
    requires std::is_convertible_v<const Text&, std::string_view>
  Message(const Text& given, SourceLine line = {}) : text(given), at(line) {}

  std::string_view text;
  SourceLine at;
};

}  // namespace detail

// Prints a line of text, with the C++ source line and the unit's position. `message` has a placeholder for each value,
// such as {}, {:.3f} or {:#x}.
template <detail::Number... X>
void print(detail::Message message, const X&... values) {
  detail::trace_print(message.text, {detail::value_of<detail::TypeOf<X>>(values, message.at)...}, message.at);
}

// Checks a condition in each unit. A unit in which it is false keeps running, and the launch throws an `Error` when the
// kernel has ended. `message` and `values` are formatted as for `print`.
template <detail::Number... X>
void assert_(detail::Condition condition, std::string_view message = {}, const X&... values) {
  detail::trace_assertion(condition, message, {detail::value_of<detail::TypeOf<X>>(values, condition.at)...});
}

}  // namespace kiln
