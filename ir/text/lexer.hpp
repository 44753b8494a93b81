#pragma once

#include <kiln/ir/function.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::ir {

enum class TokenKind : std::uint8_t {
  word,      // A keyword, type or number.
  value,     // %name
  resource,  // @name
  string,
  symbol,  // Any other character.
  line_end,
  file_end,
};

struct Token {
  TokenKind kind = TokenKind::file_end;
  std::string_view text;  // As written, with its sigil or quotes.
  std::uint32_t line = 1;
  std::uint32_t column = 1;  // In bytes.

  [[nodiscard]] Location location() const { return {.text_line = line, .text_column = column}; }
};

// How a message shows a token, however long or unprintable.
std::string shown(const Token& token);

// The tokens of a `.kir` text, with one of lookahead. Each `expect` takes a token or throws an `Error` at it.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view path);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(TokenKind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }
  Token take();
  bool accept(std::string_view text);
  void skip_blank_lines();

  void expect(std::string_view text);
  Token expect(TokenKind kind, std::string_view description);
  void expect_line_end();  // Takes the blank lines that follow too.
  std::uint32_t expect_number(std::string_view description, std::uint32_t minimum = 0);
  std::string expect_string(std::string_view description);
  Type expect_type();
  Bits expect_constant(Type type);

  template <class Enum, std::size_t N>
  Enum expect_one_of(const std::array<std::string_view, N>& names) {
    const auto name = std::ranges::find(names, token_.text);
    if (name == names.end()) fail_expecting(fmt::format("one of `{}`", fmt::join(names, "`, `")));
    take();
    return static_cast<Enum>(name - names.begin());
  }

  [[noreturn]] void fail(const Token& token, std::string_view what) const;
  [[noreturn]] void fail_expecting(std::string_view description) const;

 private:
  void scan();
  void skip_space_and_comment();
  [[nodiscard]] std::size_t string_size() const;

  std::string_view path_;
  std::string_view rest_;  // What follows the token.
  const char* line_start_ = nullptr;
  Token token_;
};

}  // namespace kiln::ir
