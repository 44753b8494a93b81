#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "ir/builder.hpp"
#include "ir/for_loop.hpp"
#include "ir/message.hpp"
#include "ir/spelling.hpp"
#include "ir/verifier/rules.hpp"
#include "ir/verifier/verifier.hpp"

namespace kiln::ir {
namespace {

struct Membership {
  bool holds;
  std::string_view description;
};

Membership membership(Domain domain, Type type) {
  const bool word = type.scalar_bytes() >= 4;
  switch (domain) {
    case Domain::any: break;
    case Domain::stored: return {!type.is_bool(), "a number"};
    case Domain::number: return {!type.is_bool() && !type.is_fp8(), type.is_fp8() ? "a wider number" : "a number"};
    case Domain::integer: return {type.is_integer(), "an integer"};
    case Domain::floating: return {type.is_float() && !type.is_fp8(), type.is_fp8() ? "a wider float" : "a float"};
    case Domain::logical: return {!type.is_float(), "an integer or a bool"};
    case Domain::boolean: return {type.is_bool(), "a bool"};
    case Domain::extent: return {type.is_unsigned() && word, "u32 or u64"};
    case Domain::word: return {word, "a number of 32 or 64 bits"};
    case Domain::int_word: return {type.is_integer() && word, "an integer of 32 or 64 bits"};
    case Domain::int32: return {type.is_integer() && type.width() == 32, "i32 or u32"};
  }
  return {true, "any type"};
}

class TypeRules {
 public:
  TypeRules(const Function& function, const Node& node) : function_(&function), node_(&node) {}

  void check_operands() const {
    check_operand_count();
    for (std::size_t slot = 0; slot < resource_count(node_->op); ++slot) {
      if (const auto index = static_cast<std::size_t>(node_->resource(slot)); index >= function_->resources.size())
        refuse(fmt::format("names resource {}, which is not declared", index));
    }
    check_matrix_operands();
    check_form();
    if (is_access(node_->op)) check_index_and_guard();
  }

  void check() const {
    check_operands();
    if (const Type type = result_type(*function_, *node_); type != node_->type) {
      refuse(fmt::format("gives {}, but is declared as {}", type.is_none() ? "no value" : to_string(type),
                         to_string(node_->type)));
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    fail(*function_, node_->location, fmt::format("`{}` {}", info(node_->op).name, what));
  }

  [[nodiscard]] Type operand(std::size_t index) const { return (*function_)[node_->operands[index]].type; }
  [[nodiscard]] const Resource& resource() const { return (*function_)[node_->resource()]; }

  [[nodiscard]] Type declared() const {
    if (!is_value_type(node_->type)) {
      refuse(fmt::format("must be declared as a scalar or a line of 1 to {} lanes, not {}", kMaxLineSize,
                         to_string(node_->type)));
    }
    return node_->type;
  }

  void check_operand_count() const {
    const Op op = node_->op;
    const std::size_t count = node_->operands.size();
    if (op == Op::for_ && count < ForLoop::kBounds) refuse("needs a begin, an end and a step");
    if (is_loop(op) || is_jump(op) || info(op).form == Form::report) return;
    if (count == arity(op) || (is_access(op) && count == arity(op) + 1)) return;
    refuse(fmt::format("takes {}{}, not {}", counted(arity(op), "operand"),
                       is_access(op) ? " and an optional guard" : "", count));
  }

  void need_domain(Type type) const {
    const Membership domain = membership(info(node_->op).domain, type);
    if (!domain.holds) refuse(fmt::format("needs {}, not {}", domain.description, to_string(type)));
  }

  void need_scalar(Type type) const {
    need_domain(type);
    if (type.is_line()) refuse(fmt::format("needs a scalar, not the line {}", to_string(type)));
  }

  void need_operand(std::size_t index, Type type) const {
    if (operand(index) == type) return;
    refuse(fmt::format("needs {} as operand {}, not {}", to_string(type), index + 1, to_string(operand(index))));
  }

  void need_operands_from(std::size_t first, Type type) const {
    need_domain(type);
    for (std::size_t index = first; index < arity(node_->op); ++index) need_operand(index, type);
  }

  void need_space(std::initializer_list<Space> spaces, std::string_view description) const {
    if (std::ranges::find(spaces, resource().space) == spaces.end()) {
      refuse(fmt::format("needs {}, but {} is declared `{}`", description, label(*function_, node_->resource()),
                         name_in(kSpaceNames, resource().space)));
    }
    if ((resource().read_only || resource().space == Space::table) && info(node_->op).effect == Effect::writes) {
      refuse(fmt::format("writes to {}, which is read-only", label(*function_, node_->resource())));
    }
  }

  void need_array() const { need_space({Space::buffer, Space::shared, Space::local, Space::table}, "an array"); }

  void check_bounds() const {
    const std::size_t first = node_->operands.size() - ForLoop::kBounds;
    const Type type = operand(first);
    need_scalar(type);
    if (operand(first + 1) != type || operand(first + 2) != type) {
      refuse(fmt::format("needs a begin, an end and a step of one type, not {}, {} and {}", to_string(type),
                         to_string(operand(first + 1)), to_string(operand(first + 2))));
    }
    if (ForOptions::unpack(node_->immediate).direction == Direction::by_sign && !type.is_signed())
      refuse(fmt::format("needs a signed counter to go `toward` its end, not {}", to_string(type)));
  }

  void need_index(std::size_t index) const {
    if (!operand(index).is_integer() || operand(index).is_line())
      refuse(fmt::format("needs a scalar integer as its index, not {}", to_string(operand(index))));
  }

  void check_copy() const {
    need_array();
    const Resource& from = (*function_)[node_->resource(1)];
    if (from.space == Space::scalar || from.space == Space::extent || from.type != resource().type) {
      refuse(fmt::format("needs an array of {} to copy from, which {} is not", to_string(resource().type),
                         label(*function_, node_->resource(1))));
    }
    need_index(0);
    need_index(1);
  }

  void check_index_and_guard() const {
    need_index(0);
    if (node_->guard() == Id::none) return;
    if (const Type guard = (*function_)[node_->guard()].type; guard != kBool) {
      refuse(fmt::format("needs bool as its guard, not {}", to_string(guard)));
    }
  }

  void check_constant() const {
    if (node_->immediate > declared().all_ones()) {
      refuse(fmt::format("has the bits {:#x}, which do not fit in {}", node_->immediate, to_string(node_->type)));
    }
  }

  void check_conversion() const {
    const Type from = operand(0);
    const Type to = declared();
    need_domain(from);
    if (node_->op == Op::cast_in_range && !to.is_integer()) {
      refuse(fmt::format("must give an integer, not {}", to_string(to)));
    }
    if (node_->op == Op::bitcast && to.width() != from.width()) {
      refuse(fmt::format("cannot turn {} into {}: their widths differ", to_string(from), to_string(to)));
    }
  }

  void check_report() const {
    if (node_->immediate >= function_->messages.size()) refuse("has no message");
    std::vector<Type> types;
    for (const Id value : node_->operands) types.push_back((*function_)[value].type);
    if (const std::string fault = fault_in_message(function_->messages[node_->immediate], types); !fault.empty())
      refuse(fault);
  }

  void check_matrix_operands() const {
    for (std::size_t index = 0; index < node_->operands.size(); ++index) {
      const bool is_wanted = index < matrix_operands(node_->op);
      if (is_wanted != ((*function_)[node_->operands[index]].op == Op::matrix))
        refuse(fmt::format("{} a matrix as operand {}", is_wanted ? "needs" : "cannot take", index + 1));
    }
  }

  void check_matrix() const {
    need_scalar(declared());
    const auto [use, rows, columns] = node_->matrix();
    if (use > MatrixUse::accumulator || std::min(rows, columns) == 0 || std::max(rows, columns) > kMaxMatrixSide)
      refuse(fmt::format("needs a use, and from 1 to {} rows and columns", kMaxMatrixSide));
  }

  void check_matrix_access() const {
    need_space({Space::buffer, Space::shared, Space::table}, "a buffer, a shared array or a table");
    need_scalar(resource().type);
    if (operand(1) != kU64) need_operand(1, kU32);
    for (std::size_t index = 2; index < node_->operands.size(); ++index) need_operand(index, kU32);
  }

  void check_product() const {
    const auto matrix = [&](std::size_t index) { return (*function_)[node_->operands[index]].matrix(); };
    const MatrixType sum = matrix(0);
    const MatrixType a = matrix(1);
    const MatrixType b = matrix(2);
    if (sum.use != MatrixUse::accumulator || a.use != MatrixUse::a || b.use != MatrixUse::b)
      refuse("needs matrices whose uses are `accumulator`, `a` and `b`, in that order");
    if (a.columns != b.rows || sum.rows != a.rows || sum.columns != b.columns) {
      refuse(fmt::format("cannot add the product of {} by {} and {} by {} to a matrix of {} by {}", a.rows, a.columns,
                         b.rows, b.columns, sum.rows, sum.columns));
    }
    need_operand(2, operand(1));
    if (!can_accumulate(operand(1), operand(0)))
      refuse(fmt::format("cannot sum products of {} in {}", to_string(operand(1)), to_string(operand(0))));
  }

  void check_form() const {
    switch (info(node_->op).form) {
      case Form::constant: check_constant(); break;
      case Form::bound: refuse("stands among a region's operations, but belongs to an `if` or a `loop`");
      case Form::read: need_space({Space::scalar, Space::extent}, "a scalar or an extent"); break;
      case Form::copy: check_copy(); break;
      case Form::length:
        need_array();
        need_scalar(declared());
        break;
      case Form::position:
        need_scalar(declared());
        if (node_->immediate >= kAxisNames.size()) refuse(fmt::format("has no axis {}", node_->immediate));
        break;
      case Form::unary:
      case Form::binary:
      case Form::ternary:
      case Form::compare:
      case Form::classify: need_operands_from(1, operand(0)); break;
      case Form::select:
        need_operands_from(2, operand(1));
        need_operand(0, operand(0).is_line() ? operand(1).with_scalar(Scalar::boolean) : kBool);
        break;
      case Form::cast:
      case Form::bitcast: check_conversion(); break;
      case Form::splat:
        need_scalar(operand(0));
        need_domain(declared());
        break;
      case Form::insert: need_operand(2, operand(0).element()); [[fallthrough]];
      case Form::extract:
      case Form::shuffle:
        need_domain(operand(0));
        need_operand(1, kU32);
        break;
      case Form::load:
      case Form::store:
        if (node_->op == Op::uniform_load) need_space({Space::shared}, "a shared array");
        need_array();
        need_operands_from(1, resource().type);
        break;
      case Form::store_lane: need_operand(2, resource().type.element()); [[fallthrough]];
      case Form::load_lane:
        need_space({Space::buffer, Space::shared}, "a buffer or a shared array");
        need_operand(1, kU32);
        break;
      case Form::clear: need_space({Space::local}, "a local array"); break;
      case Form::atomic:
      case Form::compare_swap:
        need_space({Space::buffer, Space::shared}, "a buffer or a shared array");
        need_scalar(resource().type);
        need_operands_from(1, resource().type);
        break;
      case Form::ballot: need_scalar(operand(0)); break;
      case Form::branch: need_operand(0, kBool); break;
      case Form::report: check_report(); break;
      case Form::matrix: check_matrix(); break;
      case Form::matrix_fill: need_operand(1, operand(0)); break;
      case Form::matrix_access: check_matrix_access(); break;
      case Form::product: check_product(); break;
      case Form::counted_loop: check_bounds(); break;
      case Form::fragments:
      case Form::plane_query:
      case Form::barrier:
      case Form::elect:
      case Form::loop:
      case Form::jump: break;
    }
  }

  const Function* function_;
  const Node* node_;
};

}  // namespace

void verify_types(const Function& function, const Node& node) { TypeRules(function, node).check(); }

void verify_operands(const Function& function, const Node& node) { TypeRules(function, node).check_operands(); }

}  // namespace kiln::ir
