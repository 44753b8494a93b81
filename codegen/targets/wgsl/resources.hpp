#pragma once

#include <kiln/targets/wgsl.hpp>

#include "codegen/emit/c_family/names.hpp"
#include "codegen/targets/wgsl/arithmetic.hpp"
#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen::wgsl {

// "f32" or "vec4<f32>".
std::string type_name(ir::Type type);

// Declares and names a function's arrays and arguments, after `ir::expand_to_words`.
class Resources {
 public:
  Resources(const ir::Function& function, const WgslInterface& interface, Arithmetic& arithmetic,
            c_family::Names& names);

  [[nodiscard]] std::string module_declarations() const;
  [[nodiscard]] std::vector<std::string> local_declarations() const;

  // A `read`, or a buffer's `length`.
  [[nodiscard]] Term query(const ir::Node& node) const;

  // These take an access, and its index.
  [[nodiscard]] std::string element(const ir::Node& access, const Term& index) const;
  [[nodiscard]] Term load(const ir::Node& access, const Term& index) const;
  [[nodiscard]] std::string store(const ir::Node& access, const Term& index, std::string_view value) const;

  [[nodiscard]] std::string clear(ir::ResourceId id) const;

  // Whether units may pass values to each other through a buffer.
  [[nodiscard]] bool exchanges_through_buffers() const;

 private:
  struct Field {
    std::string name;
    ir::Type type;
  };

  [[nodiscard]] ir::Type stored_type(ir::ResourceId id) const;
  [[nodiscard]] std::string array_type(ir::ResourceId id) const;
  [[nodiscard]] std::string table_contents(ir::ResourceId id) const;

  const ir::Function* function_;
  const WgslInterface* interface_;
  Arithmetic* arithmetic_;
  ir::ResourceTable<ir::ArrayUse> uses_;
  ir::ResourceTable<std::string> names_;
  ir::ResourceTable<Field> fields_;
  ir::ResourceTable<bool> lists_bits_;  // A table with a float that has no literal.
};

}  // namespace kiln::codegen::wgsl
