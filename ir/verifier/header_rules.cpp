#include <fmt/format.h>

#include "ir/spelling.hpp"
#include "ir/verifier/rules.hpp"

namespace kiln::ir {
namespace {

// Completes "@name ...". Empty if the resource is valid.
std::string fault_in(const Resource& resource) {
  if (!is_value_type(resource.type)) {
    return fmt::format("holds {}, not a scalar or a line of 1 to {} lanes", to_string(resource.type), kMaxLineSize);
  }
  if (resource.read_only && resource.space != Space::buffer) return "is read-only, which only a buffer can be";
  if (resource.space == Space::scalar && resource.type.is_line()) {
    return fmt::format("is a scalar parameter, so it cannot be the line {}", to_string(resource.type));
  }
  if (resource.space == Space::extent && resource.type != kU64) {
    return fmt::format("is an extent, so it must be u64, not {}", to_string(resource.type));
  }
  if (resource.contents.size() != (resource.space == Space::table ? resource.length : 0)) {
    return fmt::format("has the length {}, but lists {}", resource.length, counted(resource.contents.size(), "value"));
  }
  if (resource.space == Space::table && resource.type.is_line()) return "is a table, so it cannot hold lines";
  if (resource.contents.size() > kMaxTableLength) return "is too long: " + table_too_long();
  if (resource.is_parameter()) return resource.length == 0 ? "" : "is a parameter, so it cannot have a fixed length";
  if (resource.length == 0) return "is an array of length 0: it needs at least one element";
  if (resource.space == Space::local && resource.bytes() > kMaxLocalBytes) {
    return fmt::format("takes {} bytes, and the limit for a local array is {}", resource.bytes(), kMaxLocalBytes);
  }
  return "";
}

}  // namespace

std::string table_too_long() { return fmt::format("the limit for a table is {} elements", kMaxTableLength); }

void verify_header(const Header& kernel) {
  const CubeDim cube = kernel.cube_dim;
  if (cube.units() == 0) {
    fail(kernel, {}, fmt::format("the cube dim ({}, {}, {}) has no units", cube.x, cube.y, cube.z));
  }
  for (std::size_t index = 0; index < kernel.resources.size(); ++index) {
    const Resource& resource = kernel.resources[index];
    if (!resource.name.empty() && !is_identifier(resource.name)) {
      fail(kernel, resource.location, fmt::format("the resource name {} is not an identifier", quote(resource.name)));
    }
    if (const std::string fault = fault_in(resource); !fault.empty()) {
      fail(kernel, resource.location, fmt::format("{} {}", label(kernel, static_cast<ResourceId>(index)), fault));
    }
  }
}

}  // namespace kiln::ir
