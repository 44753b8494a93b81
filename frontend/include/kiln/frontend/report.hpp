#pragma once

#include <kiln/frontend/value.hpp>

#include <string_view>

// A launch of a kernel that has either of these waits for it.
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

// Writes a line with the C++ line and the unit's position. The text has a {} for each value, or such as {:.3f} or
// {:#x}.
template <detail::Number... X>
void print(detail::Message message, const X&... values) {
  detail::record_print(message.text, {detail::value_of<detail::TypeOf<X>>(values, message.at)...}, message.at);
}

// Where the condition is false the unit goes on, and the launch throws an `Error` when the kernel has ended.
template <detail::Number... X>
void assert_(detail::Condition condition, std::string_view message = {}, const X&... values) {
  detail::record_assertion(condition, message, {detail::value_of<detail::TypeOf<X>>(values, condition.at)...});
}

}  // namespace kiln
