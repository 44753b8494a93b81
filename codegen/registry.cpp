#include "codegen/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace kiln::codegen {

// CMake writes targets.def, with a KILN_BUILT or a KILN_ABSENT for each folder.
#define KILN_BUILT(folder, name) \
  namespace folder {             \
  extern const BackEnd kBackEnd; \
  }
#define KILN_ABSENT(name, needs)
#include "targets.def"
#undef KILN_BUILT
#undef KILN_ABSENT

std::span<const RegisteredBackEnd> back_ends() {
#define KILN_BUILT(folder, name) RegisteredBackEnd{name, &folder::kBackEnd, ""},
#define KILN_ABSENT(name, needs) RegisteredBackEnd{name, nullptr, needs},
  static constexpr std::array kAll{
#include "targets.def"  // NOLINT(*-duplicate-include)
  };
#undef KILN_BUILT
#undef KILN_ABSENT
  return kAll;
}

const BackEnd& find_back_end(std::string_view name) {
  std::vector<std::string_view> names;
  for (const RegisteredBackEnd& known : back_ends()) {
    names.push_back(known.name);
    if (known.name != name) continue;
    if (known.back_end != nullptr) return *known.back_end;
    throw Error(fmt::format("this kiln was built without the target {}, which needs {}", name, known.needs));
  }
  throw Error(fmt::format("there is no target {:?}; the targets are {}", name, fmt::join(names, ", ")));
}

bool takes_arch(const BackEnd& back_end, std::string_view arch) {
  if (!back_end.arch_prefix.empty()) return arch.starts_with(back_end.arch_prefix);
  return std::ranges::none_of(back_ends(), [&](const RegisteredBackEnd& other) {
    return other.back_end != nullptr && !other.back_end->arch_prefix.empty() && takes_arch(*other.back_end, arch);
  });
}

Target find_target(std::string_view back_end, const TargetOptions& options) {
  return find_back_end(back_end).find(options);
}

}  // namespace kiln::codegen
