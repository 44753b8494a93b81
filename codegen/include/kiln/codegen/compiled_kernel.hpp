#pragma once

#include <kiln/ir/options.hpp>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

struct DebugInfo {
  std::string language;  // The tag of the source's language, such as "llvm".
  std::string id;        // Tells this kernel from others of the same name.
};

namespace detail {

void print_compiled_kernel(std::ostream& stream, const std::optional<std::string>& name, CubeDim cube_dim,
                           std::uint64_t shared_mem_bytes, const std::optional<DebugInfo>& debug_info,
                           std::string_view language, std::string_view source);

}  // namespace detail

// What the `Compiler` C made of a kernel.
template <class C>
struct CompiledKernel {
  std::optional<std::string> name;
  std::string source;
  std::optional<typename C::Representation> repr;
  CubeDim cube_dim;
  std::uint64_t shared_mem_bytes = 0;
  std::optional<DebugInfo> debug_info;

  friend std::ostream& operator<<(std::ostream& stream, const CompiledKernel& kernel) {
    detail::print_compiled_kernel(stream, kernel.name, kernel.cube_dim, kernel.shared_mem_bytes, kernel.debug_info,
                                  C::kLanguage, kernel.source);
    return stream;
  }
};

}  // namespace kiln
