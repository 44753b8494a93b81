#include "ir/text/header_parser.hpp"

#include "ir/limits.hpp"
#include "ir/spelling.hpp"
#include "ir/verifier/rules.hpp"

namespace kiln::ir {

void HeaderParser::parse() {
  parse_version();
  while (!lexer_->at("body")) {
    if (lexer_->at(TokenKind::resource)) {
      parse_resource();
    } else if (lexer_->accept("file")) {
      parse_file();
    } else {
      parse_setting();
    }
  }
  for (const std::string_view setting : {"kernel", "cube_dim"}) {
    if (!setting_lines_.contains(setting)) lexer_->fail_expecting(fmt::format("a `{}` line", setting));
  }
}

void HeaderParser::parse_version() {
  lexer_->skip_blank_lines();
  if (!lexer_->accept("kir")) lexer_->fail_expecting(fmt::format("`kir {}`, which starts a .kir file", kTextVersion));
  const Token token = lexer_->peek();
  if (const std::uint32_t version = lexer_->expect_number("a version", 1); version > kTextVersion) {
    lexer_->fail(token, fmt::format("the file is kir version {}, but this kiln reads only up to version {}: it needs a "
                                    "newer kiln",
                                    version, kTextVersion));
  }
  lexer_->expect_line_end();
}

void HeaderParser::parse_setting() {
  const Token setting = lexer_->peek();
  if (lexer_->accept("kernel")) {
    header_->name = lexer_->expect_string("the kernel's name");
  } else if (lexer_->accept("cube_dim")) {
    CubeDim& cube = header_->cube_dim;
    cube.x = lexer_->expect_number("the units along x, a number", 1);
    cube.y = lexer_->expect_number("the units along y, a number", 1);
    cube.z = lexer_->expect_number("the units along z, a number", 1);
  } else if (lexer_->accept("math")) {
    header_->math = lexer_->expect_one_of<Math>(kMathNames);
  } else if (lexer_->accept("bounds")) {
    header_->bounds = lexer_->expect_one_of<Bounds>(kBoundsNames);
  } else {
    lexer_->fail_expecting("`kernel`, `cube_dim`, `math`, `bounds`, `file`, a resource such as `@x`, or `body`");
  }
  if (const auto [first, added] = setting_lines_.emplace(setting.text, setting.line); !added) {
    lexer_->fail(setting, fmt::format("{} is already given on line {}", shown(setting), first->second));
  }
  lexer_->expect_line_end();
}

void HeaderParser::check_room(const Token& token, std::size_t count, std::string_view things) const {
  if (count < kMaxOperations) return;
  lexer_->fail(token, fmt::format("there are more {} than the limit of {} in a kernel", things, kMaxOperations));
}

void HeaderParser::parse_file() {
  const Token token = lexer_->peek();
  check_room(token, files_.size(), "files");
  if (!files_.emplace(lexer_->expect_number("a file number"), files_.size()).second) {
    lexer_->fail(token, fmt::format("file {} is already declared", shown(token)));
  }
  header_->files.push_back(lexer_->expect_string("a path"));
  lexer_->expect_line_end();
}

void HeaderParser::parse_resource() {
  const Token token = lexer_->take();
  check_room(token, resources_.size(), "resources");
  if (const auto [first, added] = resources_.emplace(token.text, static_cast<ResourceId>(resources_.size())); !added) {
    const Location location = header_->resources[static_cast<std::size_t>(first->second)].location;
    lexer_->fail(token, fmt::format("{} is already declared on line {}", shown(token), location.text_line));
  }

  Resource resource;
  // A number stands for no name, and a suffix after a dot tells equal names apart.
  if (!is_digit(token.text[1])) resource.name = token.text.substr(1, token.text.find('.') - 1);
  lexer_->expect("=");
  resource.space = lexer_->expect_one_of<Space>(kSpaceNames);
  resource.read_only = lexer_->accept("const");
  resource.type = lexer_->expect_type();
  if (!resource.is_parameter()) {
    lexer_->expect("[");
    resource.length = lexer_->expect_number("a length", 1);
    lexer_->expect("]");
  }
  if (resource.space == Space::table) {
    lexer_->expect("{");
    for (bool more = true; more; more = lexer_->accept(",")) {
      if (resource.contents.size() == kMaxTableLength) lexer_->fail(lexer_->peek(), table_too_long());
      resource.contents.push_back(lexer_->expect_constant(resource.type));
    }
    lexer_->expect("}");
  }
  resource.location = parse_line_end(token);
  header_->resources.push_back(std::move(resource));
}

ResourceId HeaderParser::parse_resource_use() {
  const Token token = lexer_->expect(TokenKind::resource, "a resource such as `@x`");
  const auto found = resources_.find(token.text);
  if (found == resources_.end()) lexer_->fail(token, fmt::format("{} is not declared", shown(token)));
  return found->second;
}

Location HeaderParser::parse_line_end(const Token& start) {
  Location location = start.location();
  if (lexer_->accept("at")) {
    const Token token = lexer_->peek();
    const auto file = files_.find(lexer_->expect_number("a file number"));
    if (file == files_.end()) lexer_->fail(token, fmt::format("no `file` line above declares {}", shown(token)));
    lexer_->expect(":");
    location.file = file->second;
    location.line = lexer_->expect_number("a line number", 1);
  }
  lexer_->expect_line_end();
  return location;
}

}  // namespace kiln::ir
