#pragma once

#include <vector>

#include "codegen/emit/c_family/arithmetic.hpp"
#include "codegen/emit/c_family/source_parts.hpp"

namespace kiln::codegen::c_family {

// Names and declares a kernel's parameters and arrays, and spells what uses them.
class Memory {
 public:
  Memory(const GpuKernel& kernel, Prelude& prelude, Arithmetic& arithmetic, Names& names);

  std::vector<Parameter> parameters();
  std::vector<std::string> declarations();

  Term query(const ir::Node& node);  // A `read` or a `length`.
  [[nodiscard]] Expression element(const ir::Node& access, const Term& index) const;
  [[nodiscard]] Expression volatile_element(const ir::Node& load, const Term& index) const;
  [[nodiscard]] Expression element_or_zero(const ir::Node& load, const Term& index, const Term& guard) const;
  Term atomic(const ir::Node& node, std::span<const Term> operands);

 private:
  [[nodiscard]] std::string_view space_of(const ir::Node& access) const;
  void declare_table(ir::ResourceId id, std::vector<std::string>& lines);

  const GpuKernel* kernel_;
  Prelude* prelude_;
  Arithmetic* arithmetic_;
  ir::ResourceTable<std::string> names_;
  ir::ResourceTable<std::string> lengths_;
  ir::ResourceTable<bool> lists_bits_;
  ir::ResourceTable<bool> is_queried_;
  ir::Type length_type_;
};

}  // namespace kiln::codegen::c_family
