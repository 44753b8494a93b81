#pragma once

#include <kiln/codegen/compiler.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::codegen {
class Transcript;
}

namespace kiln::tools {

enum class Emit : std::uint8_t { source, binary, report, library };

struct TargetOptions {
  std::string arch;             // Empty for the target's default.
  std::uint32_t plane_dim = 0;  // 0 for the target's default.
  bool source_lines = false;
};

struct Target {
  std::string_view name;
  std::string_view needs;        // What a build must have for it.
  std::string_view arch_prefix;  // What the names of its processors start with.
  // The bytes to write. Null in a build without this target.
  std::string (*compile)(const ir::Function& prepared, const Specialisation&, const TargetOptions&, Emit);
  void (*explain)(const Specialisation&, const TargetOptions&, codegen::Transcript&);
};

// Those that this build lacks too, so that asking for one is answered with the reason.
std::vector<std::string> target_names();

std::vector<const Target*> built_targets();

// Whether a processor of that name would be this target's. A name that no GPU's could be is a CPU's.
bool takes_arch(const Target& target, std::string_view arch);

// The same for all of a function's buffers.
Specialisation assume_of_buffers(const ir::Function& function, Specialisation::BufferFacts facts, bool large);

// Throws an `Error` unless this build has the target.
const Target& find_target(std::string_view name);

}  // namespace kiln::tools
