#include "ir/text/lexer.hpp"

#include <kiln/support/error.hpp>

#include "ir/limits.hpp"
#include "ir/spelling.hpp"
#include "ir/text/constants.hpp"

namespace kiln::ir {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_name_part(char c) { return is_identifier_part(c) || c == '.'; }
constexpr bool is_word_part(char c) { return is_name_part(c) || c == '-' || c == '+'; }

template <class Predicate>
std::size_t run_size(std::string_view text, const Predicate& belongs) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

// A `.kir` starts with ASCII, which the wider encodings pad with zeros.
bool has_wide_characters(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() >= 2 && (text[0] == '\0') != (text[1] == '\0')) || text.starts_with({"\0\0\xFE\xFF", 4});
}

std::optional<Bits> escaped_byte(std::string_view escape) {
  if (escape.size() != 4 || !escape.starts_with("\\x")) return std::nullopt;
  return parse_constant(Scalar::u8, fmt::format("0{}", escape.substr(1)));
}

}  // namespace

std::string shown(const Token& token) {
  if (token.kind == TokenKind::file_end) return "the end of the file";
  if (token.kind == TokenKind::line_end) return "the end of the line";
  if (token.kind == TokenKind::string) return "a string";
  constexpr std::size_t kLongest = 48;
  const std::string escaped = fmt::format("{:?}", token.text.substr(0, kLongest));
  return fmt::format("`{}{}`", escaped.substr(1, escaped.size() - 2), token.text.size() > kLongest ? "..." : "");
}

Lexer::Lexer(std::string_view text, std::string_view path) : path_(path), rest_(text) {
  if (text.size() > kMaxTextBytes) {
    fail(token_, fmt::format("the text is larger than the limit of {} MiB for a .kir file", kMaxTextBytes >> 20));
  }
  if (has_wide_characters(text)) fail(token_, "the file is in UTF-16 or UTF-32: save it as UTF-8");
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  line_start_ = rest_.data();
  scan();
}

void Lexer::skip_space_and_comment() {
  rest_.remove_prefix(run_size(rest_, [](char c) { return c == ' ' || c == '\t'; }));
  if (rest_.starts_with("//")) rest_.remove_prefix(run_size(rest_, [](char c) { return !is_line_break(c); }));
}

std::size_t Lexer::string_size() const {
  bool escaped = false;
  for (std::size_t index = 1; index < rest_.size() && !is_line_break(rest_[index]); ++index) {
    if (rest_[index] == '"' && !escaped) return index + 1;
    escaped = rest_[index] == '\\' && !escaped;
  }
  fail(token_, "this string has no closing quote on its line");
}

void Lexer::scan() {
  if (token_.kind == TokenKind::line_end) {
    ++token_.line;
    line_start_ = rest_.data();
  }
  skip_space_and_comment();
  token_.column = static_cast<std::uint32_t>(rest_.data() - line_start_) + 1;

  const auto cut = [&](TokenKind kind, std::size_t size) {
    token_.kind = kind;
    token_.text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  };
  if (rest_.empty()) {
    cut(TokenKind::file_end, 0);
  } else if (const char first = rest_.front(); is_line_break(first)) {
    cut(TokenKind::line_end, rest_.starts_with("\r\n") ? 2 : 1);
  } else if (first == '"') {
    cut(TokenKind::string, string_size());
  } else if (is_word_part(first)) {
    cut(TokenKind::word, run_size(rest_, is_word_part));
  } else if ((first == '%' || first == '@') && rest_.size() > 1 && is_name_part(rest_[1])) {
    cut(first == '%' ? TokenKind::value : TokenKind::resource, 1 + run_size(rest_.substr(1), is_name_part));
  } else {
    cut(TokenKind::symbol, 1);
  }
  if (!is_utf8(token_.text)) fail(token_, "this text is not valid UTF-8: save the file as UTF-8");
}

Token Lexer::take() {
  const Token token = token_;
  scan();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  scan();
  return true;
}

void Lexer::skip_blank_lines() {
  while (at(TokenKind::line_end)) scan();
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("`{}`", text));
}

Token Lexer::expect(TokenKind kind, std::string_view description) {
  if (!at(kind)) fail_expecting(description);
  return take();
}

void Lexer::expect_line_end() {
  if (!at(TokenKind::file_end)) expect(TokenKind::line_end, "the end of the line");
  skip_blank_lines();
}

std::uint32_t Lexer::expect_number(std::string_view description, std::uint32_t minimum) {
  const std::optional<Bits> number = parse_constant(Scalar::u32, token_.text);
  if (!number || *number < minimum) fail_expecting(fmt::format("{} from {} to {}", description, minimum, UINT32_MAX));
  scan();
  return static_cast<std::uint32_t>(*number);
}

std::string Lexer::expect_string(std::string_view description) {
  Token token = expect(TokenKind::string, fmt::format("{} in double quotes", description));
  const std::string_view inside = token.text.substr(1, token.text.size() - 2);
  std::string text;
  for (std::size_t index = 0; index < inside.size(); ++index) {
    if (inside[index] != '\\') {
      text += inside[index];
    } else if (inside[index + 1] == '\\' || inside[index + 1] == '"') {
      text += inside[++index];
    } else if (const std::optional<Bits> byte = escaped_byte(inside.substr(index, 4))) {
      text += static_cast<char>(*byte);
      index += 3;
    } else {
      token.column += static_cast<std::uint32_t>(index) + 1;
      fail(token, R"(unknown escape: a string has only \\, \" and \x with two hex digits)");
    }
  }
  return text;
}

Bits Lexer::expect_constant(Type type) {
  const std::optional<Bits> bits = parse_constant(type.scalar, token_.text);
  if (!bits) {
    fail_expecting(type.is_bool() ? "`true` or `false`"
                                  : fmt::format("a number that {} can hold", to_string(type.element())));
  }
  take();
  return *bits;
}

Type Lexer::expect_type() {
  const std::optional<Type> type = parse_type(token_.text);
  if (!type) fail_expecting(fmt::format("a type such as `u32`, or `f32x4` with 1 to {} lanes", kMaxLineSize));
  scan();
  return *type;
}

void Lexer::fail(const Token& token, std::string_view what) const {
  throw Error(fmt::format("{}:{}:{}: {}", path_, token.line, token.column, what));
}

void Lexer::fail_expecting(std::string_view description) const {
  fail(token_, fmt::format("expected {}, found {}", description, shown(token_)));
}

}  // namespace kiln::ir
