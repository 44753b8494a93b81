#pragma once

#include <kiln/codegen/compiler.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::tools {

enum class Emit : std::uint8_t { source, binary, report, library };

struct TargetOptions {
  std::string arch;             // Empty for the target's default.
  std::uint32_t plane_dim = 0;  // 0 for the target's default.
  bool source_lines = false;
};

struct Target {
  std::string_view name;
  std::string_view needs;  // What a build must have for it.
  // The bytes to write. Null in a build without this target.
  std::string (*compile)(const ir::Function& prepared, const Specialisation&, const TargetOptions&, Emit);
};

// Those that this build lacks too, so that asking for one is answered with the reason.
std::vector<std::string> target_names();

// Throws an `Error` unless this build has the target.
const Target& find_target(std::string_view name);

}  // namespace kiln::tools
