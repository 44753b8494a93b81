#pragma once

#include <string>
#include <vector>

#include "codegen/emit/c_family/names.hpp"
#include "codegen/emit/c_family/prelude.hpp"

namespace kiln::codegen::c_family {

// One of `GpuKernel::arguments`.
struct Parameter {
  ArgumentLayout::Kind kind;
  ir::ResourceId resource;
  std::string type;  // Of an address, what it points to, with `const` if that is only read.
  std::string name;
  bool is_used;
};

// What the walker hands to a dialect's `frame`, which also declares `shared_memory`: the shared block, if there is one.
struct SourceParts {
  // The parameters as `declare` writes each, with a buffer's length on its pointer's line.
  [[nodiscard]] std::vector<std::string> lines(const std::function<std::string(const Parameter&)>& declare,
                                               std::string_view separator) const;

  [[nodiscard]] bool uses(ir::Op op) const;

  const GpuKernel& kernel;
  Prelude& prelude;
  Names& names;
  std::vector<Parameter> parameters;
  std::string body;              // Whole lines.
  bool follows_another = false;  // The source has had its head, with the prelude.
};

}  // namespace kiln::codegen::c_family
