#pragma once

#include <kiln/ir/type.hpp>

#include <map>
#include <string>
#include <string_view>

namespace kiln::codegen::wgsl {

// The functions that a shader defines for what WGSL has no builtin for. WGSL has no overloads, so a name ends in a
// type.
class Helpers {
 public:
  explicit Helpers(std::uint32_t plane_dim) : plane_dim_(plane_dim) {}

  // Gives the name to call, and sees to the definition.
  std::string use(std::string_view stem, ir::Type type);

  [[nodiscard]] std::string definitions() const;

  static bool may_define(std::string_view name);

 private:
  std::uint32_t plane_dim_;
  std::map<std::string, std::string> used_;
};

}  // namespace kiln::codegen::wgsl
