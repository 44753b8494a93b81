#include "codegen/emit/c_family/source_parts.hpp"

#include <algorithm>

namespace kiln::codegen::c_family {

std::vector<std::string> SourceParts::lines(const std::function<std::string(const Parameter&)>& declare,
                                            std::string_view separator) const {
  std::vector<std::string> list;
  for (const Parameter& parameter : parameters) {
    if (parameter.kind == ArgumentLayout::Kind::length) {
      list.back().append(separator).append(declare(parameter));
    } else {
      list.push_back(declare(parameter));
    }
  }
  return list;
}

bool SourceParts::uses(ir::Op op) const { return contains(kernel.function, op); }

}  // namespace kiln::codegen::c_family
