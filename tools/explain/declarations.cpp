#include "tools/explain/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln::tools {
namespace {

struct Token {
  std::string_view text;
  std::uint32_t line;
  std::uint32_t lead;  // Where the comments just above it start.
};

bool is_word_part(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

// Leaves out comments and the preprocessor's lines.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    std::uint32_t lead = 0;
    std::uint32_t last_line = 0;  // Of the token or comment before.
    while (true) {
      take(rest_.find_first_not_of(" \t\r\n\f\v"));
      if (rest_.empty()) return tokens;
      const std::uint32_t line = line_;
      const bool starts_line = line > last_line;
      if (starts_line && (lead == 0 || line > last_line + 1)) lead = line;
      if (rest_.starts_with("//")) {
        take(logical_line());
      } else if (rest_.starts_with("/*")) {
        take(through("*/", 2));
      } else if (starts_line && rest_[0] == '#') {
        take(logical_line());
        lead = 0;
      } else {
        tokens.push_back({take(token_size()), line, lead == 0 ? line : lead});
        lead = 0;
      }
      last_line = line_;
    }
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    line_ += static_cast<std::uint32_t>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[nodiscard]] std::size_t through(std::string_view end, std::size_t from) const {
    const std::size_t at = rest_.find(end, from);
    return at == std::string_view::npos ? at : at + end.size();
  }

  [[nodiscard]] std::size_t logical_line() const {
    std::size_t end = rest_.find('\n');
    while (end != std::string_view::npos && rest_[end - 1] == '\\') end = rest_.find('\n', end + 1);
    return end;
  }

  [[nodiscard]] std::size_t token_size() const {
    std::size_t size = 1;
    if (rest_[0] == '"' || rest_[0] == '\'') {
      while (size < rest_.size() && rest_[size] != rest_[0] && rest_[size] != '\n') size += rest_[size] == '\\' ? 2 : 1;
      return size + 1;
    }
    if (!is_word_part(rest_[0])) return rest_.starts_with("::") ? 2 : 1;
    const bool is_number = rest_[0] >= '0' && rest_[0] <= '9';
    while (size < rest_.size() && (is_word_part(rest_[size]) || (is_number && rest_[size] == '\''))) ++size;
    if (rest_[size - 1] != 'R' || !rest_.substr(size).starts_with('"')) return size;
    const std::string_view delimiter = rest_.substr(size + 1, rest_.find('(', size) - size - 1);
    return through(fmt::format("){}\"", delimiter), size);
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
};

// Follows the words before a `{` at the outermost level, to tell whether it opens a namespace or a class.
class Head {
 public:
  void add(std::string_view word) {
    if (in_template_ > 0) {
      in_template_ += static_cast<int>(word == "<") - static_cast<int>(word == ">");
    } else if (word == "<" && last_ == "template") {
      in_template_ = 1;
    } else if (word == "namespace" || word == "class" || word == "struct" || word == "union") {
      opens_scope_ = last_ != "enum";
    } else if (word == "=" || (word == "(" && last_ != "alignas" && last_ != "decltype")) {
      opens_scope_ = false;
    }
    is_linkage_ = last_ == "extern" && word.starts_with('"');
    last_ = word;
  }

  [[nodiscard]] bool opens_scope() const { return opens_scope_ || is_linkage_; }
  [[nodiscard]] bool is_access() const { return last_ == "public" || last_ == "protected" || last_ == "private"; }

 private:
  std::string_view last_;
  int in_template_ = 0;
  bool opens_scope_ = false;
  bool is_linkage_ = false;
};

}  // namespace

std::vector<LineRange> find_declarations(std::string_view source) {
  const std::vector<Token> tokens = Lexer(source).run();
  std::vector<LineRange> found;
  std::uint32_t first = 0;
  std::size_t depth = 0;
  Head head;
  const auto start_anew = [&] {
    first = 0;
    head = {};
  };
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string_view word = tokens[index].text;
    if (depth == 0) {
      if (word == "}" || (word == "{" && head.opens_scope()) ||
          (word == ":" && first != 0 && head.is_access() && !head.opens_scope())) {
        start_anew();
        continue;
      }
      if (first == 0) first = tokens[index].lead;
      head.add(word);
    }
    if (word == "{" || word == "(") ++depth;
    if ((word == "}" || word == ")") && depth > 0) --depth;
    // A constructor goes on after an initialiser's braces, and so does a variable.
    const std::string_view next = index + 1 < tokens.size() ? tokens[index + 1].text : "";
    const bool ends = depth == 0 && (word == ";" || (word == "}" && next != "," && next != "{" && next != ";"));
    if (!ends && !next.empty()) continue;
    found.push_back({first, tokens[index].line});
    start_anew();
  }
  return found;
}

}  // namespace kiln::tools
