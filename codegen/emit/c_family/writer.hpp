#pragma once

#include <kiln/ir/function.hpp>

#include <fmt/format.h>

#include <string>

namespace kiln::codegen::c_family {

// Indented lines of source, each after a mark such as `#line 7` if the kernel's files are given.
class Writer {
 public:
  Writer(const std::vector<std::string>* files, std::string_view line_mark) : files_(files), line_mark_(line_mark) {}

  void set_location(ir::Location location) { location_ = location; }

  template <class... Parts>
  void line(fmt::format_string<Parts...> pattern, Parts&&... parts) {
    start_line();
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Parts>(parts)...);
    text_ += '\n';
  }

  // Gives the loop that is opened next a `#pragma unroll`, unless the hint is 0.
  void unroll_next(std::uint64_t hint);

  // These write `head {`, `} else {` and `}`.
  void open(std::string_view head);
  void open_else();
  void close();

  // Changes the head of a block that has just been opened with `old_head`. Gives whether there was one.
  bool reopen(std::string_view old_head, std::string_view head);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void start_line();

  const std::vector<std::string>* files_;
  std::string_view line_mark_;
  std::string text_;
  std::size_t depth_ = 1;
  ir::Location location_;
  std::uint32_t marked_file_ = UINT32_MAX;
};

}  // namespace kiln::codegen::c_family
