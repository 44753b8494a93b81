#include "codegen/emit/c_family/writer.hpp"

#include <utility>

namespace kiln::codegen::c_family {
namespace {

// Octal escapes end after three digits, so they cannot swallow what follows.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

}  // namespace

void Writer::start_line() {
  if (files_ != nullptr && location_.line != 0) {
    const bool is_same_file = std::exchange(marked_file_, location_.file) == location_.file;
    text_ += fmt::format("{} {}{}\n", line_mark_, location_.line,
                         is_same_file ? "" : ' ' + c_string((*files_)[location_.file]));
  }
  text_.append(2 * depth_, ' ');
}

void Writer::unroll_next(std::uint64_t hint) {
  if (hint != 0) line("#pragma unroll{}", hint == ir::kUnrollFully ? "" : fmt::format(" {}", hint));
}

void Writer::open(std::string_view head) {
  line("{} {{", head);
  ++depth_;
}

bool Writer::reopen(std::string_view old_head, std::string_view head) {
  const std::string opening = fmt::format("{} {{\n", old_head);
  if (!text_.ends_with(opening)) return false;
  text_.resize(text_.size() - opening.size());
  text_ += fmt::format("{} {{\n", head);
  return true;
}

void Writer::open_else() { text_.append(2 * (depth_ - 1), ' ').append("} else {\n"); }

void Writer::close() { text_.append(2 * --depth_, ' ').append("}\n"); }

}  // namespace kiln::codegen::c_family
