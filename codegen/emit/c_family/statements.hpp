#pragma once

#include <kiln/ir/function.hpp>

#include <string>
#include <vector>

#include "codegen/emit/c_family/expression.hpp"
#include "codegen/emit/c_family/names.hpp"
#include "codegen/emit/c_family/statement_plan.hpp"
#include "codegen/emit/c_family/writer.hpp"

namespace kiln::codegen::c_family {

// Where languages with braces differ in their control flow. The defaults are C's.
struct Syntax {
  std::string_view endless_loop = "while (true)";
  std::string_view line_mark = "#line";
  bool needs_braces = false;      // Around the one statement of an `if`.
  bool increments_after = false;  // `i++`, not `++i`.
  bool has_pragmas = true;
};

// Writes a function's body as statements: its control flow, its variables, and lines as their lanes. A language derives
// from this to spell declarations, accesses and operations.
class Statements {
 public:
  Statements(const Statements&) = delete;
  Statements& operator=(const Statements&) = delete;
  virtual ~Statements() = default;

 protected:
  Statements(const ir::Function& function, Syntax syntax, Names names, bool source_lines);

  virtual Term literal(ir::Type type, ir::Bits bits) = 0;

  // What stands before the `=`.
  virtual std::string constant_declaration(ir::Type type, const std::string& name) = 0;
  virtual std::string variable_declaration(ir::Type type, const std::string& name) = 0;

  // Each gives the node its value, by `bind` or in `values_`.
  virtual void write_access(ir::Id id, const ir::Node& node) = 0;
  virtual void write_operation(ir::Id id, const ir::Node& node) = 0;

  void write_body() { write_region(ir::RegionId::body, ir::Op::return_); }
  void write_guarded(const ir::Node& access, std::string_view statement);

  [[nodiscard]] const Term& value(ir::Id id) const { return values_[id].front(); }
  [[nodiscard]] ir::Type type_of(ir::Id id) const { return (*function_)[id].type; }
  [[nodiscard]] std::vector<Term> operands_of(const ir::Node& node) const;

  // Declares a constant.
  Term name(ir::Type type, const Expression& expression);

  // Keeps the term for the node's only user, or else names it.
  void bind(ir::Id id, Term term);

  const ir::Function* function_;
  StatementPlan plan_;
  Names names_;
  Writer out_;
  ir::NodeTable<std::vector<Term>> values_;  // A term for each lane.

 private:
  struct Transfer {
    ir::Id to;
    Term from;
  };

  // `implied` is the jump that reaching the closing brace makes.
  void write_region(ir::RegionId region, ir::Op implied, ir::Id skipped = ir::Id::none);
  void write_value(ir::Id id, const ir::Node& node);
  void write_if(const ir::Node& node);
  void write_loop(ir::Id id, const ir::Node& node);
  void write_conditional(std::string_view head, std::string_view statement);
  std::string for_head(const ir::CountedLoop& counted, const std::string& start);

  // Gives the declaration of a variable for a bound value.
  std::string declare(ir::Id bound, const Term* initial);

  // The variables that a jump changes.
  [[nodiscard]] std::vector<Transfer> transfers_of(ir::Id jump) const;

  // As if all at once.
  void assign(std::vector<Transfer> transfers);

  // The jump that is all there is to an arm, or none.
  [[nodiscard]] ir::Id only_jump(ir::RegionId arm) const;
  [[nodiscard]] bool only_yields(ir::RegionId arm) const;

  Syntax syntax_;
};

}  // namespace kiln::codegen::c_family
