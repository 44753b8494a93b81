#pragma once

#include <kiln/ir/type.hpp>

#include <functional>
#include <string>
#include <unordered_set>

namespace kiln::codegen::c_family {

bool is_reserved_in_c(const std::string& name);

// Hands out identifiers that differ from each other, and from all that the language, its headers or the prelude use.
class Names {
 public:
  using Filter = std::function<bool(const std::string&)>;

  explicit Names(Filter is_reserved = is_reserved_in_c) : is_reserved_(std::move(is_reserved)) {}

  // As close to a user's identifier as is safe.
  std::string like(const std::string& wanted);

  // Such as `n3` for an integer, `v4` for a float and `c5` for a condition.
  std::string fresh(ir::Type type);

 private:
  Filter is_reserved_;
  std::unordered_set<std::string> taken_;
  std::uint32_t count_ = 0;
};

}  // namespace kiln::codegen::c_family
