#include "features.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::codegen {
namespace {

// Remembers the first place that needs a feature, and prefers one whose line is known.
class Need {
 public:
  void at(ir::Location location) {
    if (!first_ || (first_->line == 0 && location.line != 0)) first_ = location;
  }

  void refuse(const ir::Function& function, std::string_view name, std::string_view target) const {
    if (first_) fail(function, *first_, fmt::format("this needs {}, which {} lacks", name, target));
  }

 private:
  std::optional<ir::Location> first_;
};

}  // namespace

void refuse_f64(const ir::Function& function, std::string_view name, std::string_view target) {
  Need need;
  walk(function, [&](ir::Id, const ir::Node& node) {
    const auto is_f64 = [&](ir::Id operand) { return function[operand].type.scalar == ir::Scalar::f64; };
    const bool is_input = node.op == ir::Op::constant || node.op == ir::Op::read;  // Its use says more.
    if ((node.type.scalar == ir::Scalar::f64 && !is_input) || std::ranges::any_of(node.operands, is_f64))
      need.at(node.location);
  });
  for (const ir::Resource& resource : function.resources) {
    if (resource.is_parameter() && resource.type.scalar == ir::Scalar::f64) need.at(resource.location);
  }
  need.refuse(function, name, target);
}

void refuse_64_bit_atomics(const ir::Function& function, std::string_view name, std::string_view target) {
  Need need;
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (is_atomic(node.op) && node.type.width() == 64) need.at(node.location);
  });
  need.refuse(function, name, target);
}

}  // namespace kiln::codegen
