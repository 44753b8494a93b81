#pragma once

#include <kiln/ir/function.hpp>

#include <string_view>
#include <unordered_map>

#include "ir/text/lexer.hpp"

namespace kiln::ir {

// The version that `print` writes. Text of any earlier version must stay readable.
inline constexpr std::uint32_t kTextVersion = 2;

// Reads what stands before a kernel's body, and then the body's references to it.
class HeaderParser {
 public:
  HeaderParser(Lexer& lexer, Header& header) : lexer_(&lexer), header_(&header) {}

  // Stops at `body`.
  void parse();

  ResourceId parse_resource_use();

  // The place of the line that `start` begins, with the `at FILE:LINE` that may end it. Takes the line's end too.
  Location parse_line_end(const Token& start);

 private:
  void parse_version();
  void parse_setting();
  void parse_file();
  void parse_resource();
  void check_room(const Token& token, std::size_t count, std::string_view things) const;

  Lexer* lexer_;
  Header* header_;
  std::unordered_map<std::string_view, std::uint32_t> setting_lines_;
  std::unordered_map<std::uint32_t, std::uint32_t> files_;  // From the number in the text to the one in the header.
  std::unordered_map<std::string_view, ResourceId> resources_;
};

}  // namespace kiln::ir
