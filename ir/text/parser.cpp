#include <kiln/ir/text.hpp>
#include <kiln/support/isolated.hpp>

#include <unordered_map>
#include <utility>

#include "ir/for_loop.hpp"
#include "ir/limits.hpp"
#include "ir/spelling.hpp"
#include "ir/text/header_parser.hpp"
#include "ir/text/lexer.hpp"
#include "ir/verifier/rules.hpp"
#include "ir/verifier/verifier.hpp"

namespace kiln::ir {
namespace {

bool gives_value(Op op) {
  const Effect effect = info(op).effect;
  return is_pure(op) || effect == Effect::reads || effect == Effect::plane || is_atomic(op) || op == Op::matrix;
}

// Reads the syntax and resolves names. Whether the function makes sense is for the verifier to say.
class Parser {
 public:
  Parser(std::string_view text, std::string_view path) : lexer_(text, path), header_(lexer_, function_) {
    function_.text_path = path;
  }

  Function run() {
    header_.parse();
    const Token body = lexer_.take();
    lexer_.expect("{");
    lexer_.expect_line_end();
    if (const Token end = parse_region(RegionId::body, body, 0); function_[RegionId::body].nodes.empty()) {
      lexer_.fail(end, "the kernel's body must end in `return`");
    }
    lexer_.skip_blank_lines();
    lexer_.expect(TokenKind::file_end, "the end of the file after the kernel's body");
    return std::move(function_);
  }

 private:
  Id create(const Token& token, Op op, Type type = kNone) {
    if (function_.nodes.size() == kMaxOperations) lexer_.fail(token, too_many_operations());
    function_.nodes.push_back({.op = op, .type = type, .location = token.location()});
    return static_cast<Id>(function_.nodes.size() - 1);
  }

  RegionId add_region(Node& owner) {
    owner.regions.push_back(static_cast<RegionId>(function_.regions.size()));
    function_.regions.emplace_back();
    return owner.regions.back();
  }

  // `%name: type`
  Id parse_definition(Op op) {
    const Token name = lexer_.expect(TokenKind::value, "a value such as `%0`");
    if (!lexer_.accept(":")) lexer_.fail_expecting("`:` and the value's type");
    const Id id = create(name, op, lexer_.expect_type());
    if (const auto [first, added] = values_.emplace(name.text, id); !added) {
      const std::uint32_t line = function_[first->second].location.text_line;
      lexer_.fail(name, fmt::format("{} is already defined on line {}", shown(name), line));
    }
    return id;
  }

  void parse_operand(Node& node) {
    const Token name = lexer_.expect(TokenKind::value, "a value such as `%0`");
    const auto found = values_.find(name.text);
    if (found == values_.end()) lexer_.fail(name, fmt::format("{} is not defined above", shown(name)));
    node.operands.push_back(found->second);
  }

  Op parse_op() {
    const Token name = lexer_.expect(TokenKind::word, "an operation");
    const auto* row = std::ranges::find(kOps, name.text, &OpInfo::name);
    if (row == kOps.end() || row->form == Form::bound || row->form == Form::fragments || row->op == Op::load_lane) {
      lexer_.fail(name, fmt::format("there is no operation {}", shown(name)));
    }
    return row->op;
  }

  std::uint32_t parse_number(std::string_view description, std::uint32_t most) {
    const Token token = lexer_.peek();
    const std::uint32_t number = lexer_.expect_number(description, 1);
    if (number > most) lexer_.fail(token, fmt::format("the limit for {} is {}", description, most));
    return number;
  }

  // `use rows columns`
  MatrixType parse_matrix_type() {
    const auto use = lexer_.expect_one_of<MatrixUse>(kMatrixUseNames);
    const std::uint32_t rows = parse_number("a matrix's rows", kMaxMatrixSide);
    return {use, rows, parse_number("a matrix's columns", kMaxMatrixSide)};
  }

  void parse_index(Node& node) {
    lexer_.expect("[");
    parse_operand(node);
    lexer_.expect("]");
  }

  // `@first[%index], @second[%index]`
  void parse_elements(Node& node) {
    for (std::size_t slot = 0; slot < resource_count(node.op); ++slot) {
      if (slot > 0) lexer_.expect(",");
      node.set_resource(slot, header_.parse_resource_use());
      parse_index(node);
    }
  }

  // `[%index], %value if %guard`. The count is checked here, or one operand too many would pass for a guard.
  void parse_access(Node& node) {
    parse_index(node);
    while (node.operands.size() < arity(node.op)) {
      lexer_.expect(",");
      parse_operand(node);
    }
    if (lexer_.accept("if")) parse_operand(node);
  }

  // `unroll factor (%argument: type = %initial, ...)`
  void parse_loop_arguments(Node& loop) {
    Region& body = function_[add_region(loop)];
    if (lexer_.accept("unroll"))
      loop.immediate = lexer_.at(TokenKind::word) ? parse_number("an unroll factor", kMaxUnrollFactor) : kUnrollFully;
    if (!lexer_.accept("(") || lexer_.accept(")")) return;
    for (bool more = true; more; more = lexer_.accept(",")) {
      body.arguments.push_back(parse_definition(Op::argument));
      lexer_.expect("=");
      parse_operand(loop);
    }
    lexer_.expect(")");
  }

  // `%counter: type = %begin below %end step %step wrapping`, and then as for a `loop`.
  void parse_for(Node& loop) {
    const Id counter = parse_definition(Op::counter);
    Node bounds;
    lexer_.expect("=");
    parse_operand(bounds);
    const auto direction = lexer_.expect_one_of<Direction>(kDirectionNames);
    parse_operand(bounds);
    lexer_.expect("step");
    parse_operand(bounds);
    const bool is_wrapping = lexer_.accept("wrapping");
    parse_loop_arguments(loop);
    loop.immediate |= ForOptions{direction, is_wrapping}.packed();
    for (const Id bound : bounds.operands) loop.operands.push_back(bound);
    function_[loop.regions[0]].arguments.push_back(counter);
  }

  // What follows the operation's name on its line.
  void parse_inputs(Node& node) {
    if (resource_count(node.op) > 1) return parse_elements(node);
    if (has_resource(node.op)) node.set_resource(0, header_.parse_resource_use());
    if (info(node.op).form == Form::report) {
      node.immediate = function_.messages.size();
      function_.messages.push_back(lexer_.expect_string("a message"));
    }
    if (node.op == Op::constant) {
      node.immediate = lexer_.expect_constant(node.type);
    } else if (node.op == Op::matrix) {
      node.immediate = parse_matrix_type().packed();
    } else if (info(node.op).form == Form::position) {
      const bool has_axis = lexer_.at(TokenKind::word) && !lexer_.at("at");
      node.immediate = static_cast<std::uint64_t>(has_axis ? lexer_.expect_one_of<Axis>(kAxisNames) : Axis::linear);
    } else if (is_access(node.op)) {
      parse_access(node);
    } else if (node.op == Op::loop) {
      parse_loop_arguments(node);
    } else if (node.op == Op::for_) {
      parse_for(node);
    } else if (arity(node.op) > 0 || lexer_.at(TokenKind::value)) {
      for (bool more = true; more; more = lexer_.accept(",")) parse_operand(node);
    }
    if (has_regions(node.op)) lexer_.expect("{");
  }

  // `%name: type, ... = operation`. A plain operation is its own value; one with regions has results.
  Id parse_head() {
    const Token start = lexer_.peek();
    Ids defined;
    if (lexer_.at(TokenKind::value)) {
      for (bool more = true; more; more = lexer_.accept(",")) defined.push_back(parse_definition(Op::result));
      lexer_.expect("=");
    }
    const Op op = parse_op();
    if (!has_regions(op) && defined.size() != (gives_value(op) ? 1 : 0)) {
      lexer_.fail(start, fmt::format("`{}` gives {}, but this line names {}", info(op).name,
                                     gives_value(op) ? "one value" : "no value", defined.size()));
    }
    const Id id = gives_value(op) ? defined.front() : create(start, op);
    function_[id].op = op;
    if (has_regions(op)) function_[id].results = std::move(defined);
    return id;
  }

  void parse_statement(RegionId region, std::uint32_t depth) {
    const Token start = lexer_.peek();
    const Id id = parse_head();
    function_[region].nodes.push_back(id);
    Node& node = function_[id];
    parse_inputs(node);
    node.location = header_.parse_line_end(start);
    if (!has_regions(node.op)) return;

    for (const Id result : node.results) share_cpp_line(node, result);
    if (is_loop(node.op)) {
      for (const Id argument : function_.arguments(node)) share_cpp_line(node, argument);
      parse_region(node.regions[0], start, depth + 1);
    } else {
      parse_arms(node, start, depth + 1);
    }
    lexer_.expect_line_end();
  }

  void parse_arms(Node& branch, const Token& start, std::uint32_t depth) {
    Token end = parse_region(add_region(branch), start, depth);
    imply_yield(branch, end);
    const RegionId otherwise = add_region(branch);
    if (const Token keyword = lexer_.peek(); lexer_.accept("else")) {
      lexer_.expect("{");
      lexer_.expect_line_end();
      end = parse_region(otherwise, keyword, depth);
    }
    imply_yield(branch, end);
  }

  // The latest arm may leave out a `yield` that gives nothing.
  void imply_yield(const Node& branch, const Token& end) {
    Ids& nodes = function_[branch.regions.back()].nodes;
    if (!nodes.empty() && is_jump(function_[nodes.back()].op)) return;
    if (!branch.results.empty()) {
      lexer_.fail(end, fmt::format("the `if` on line {} has results, so it needs two arms that end in `yield` or "
                                   "another jump",
                                   branch.location.text_line));
    }
    nodes.push_back(create(end, Op::yield));
    share_cpp_line(branch, nodes.back());
  }

  void share_cpp_line(const Node& from, Id to) {
    function_[to].location.file = from.location.file;
    function_[to].location.line = from.location.line;
  }

  // Returns the closing brace.
  Token parse_region(RegionId region, const Token& opener, std::uint32_t depth) {
    if (depth > kMaxRegionDepth) lexer_.fail(opener, nested_too_deep());
    while (!lexer_.at("}")) {
      if (lexer_.at(TokenKind::file_end)) {
        lexer_.fail_expecting(fmt::format("`}}` to close the `{{` on line {}", opener.line));
      }
      parse_statement(region, depth);
    }
    return lexer_.take();
  }

  Function function_;
  Lexer lexer_;
  HeaderParser header_;
  std::unordered_map<std::string_view, Id> values_;
};

}  // namespace

Function parse(std::string_view text, std::string_view path) {
  return support::isolated(0, [&] {
    Function function = Parser(text, path).run();
    verify(function);
    return function;
  });
}

}  // namespace kiln::ir
