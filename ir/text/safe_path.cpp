#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include "ir/spelling.hpp"

namespace kiln::ir {

std::string safe_path(std::string_view path, Charset charset) {
  constexpr std::size_t kMaxBytes =
      1024;  // Even if each is escaped, it stays below PATH_MAX, past which NVRTC crashes.
  if (path.empty()) return "<kernel>";
  if (path.size() > kMaxBytes) path.remove_prefix(path.size() - kMaxBytes);
  std::string safe;
  while (!path.empty()) {
    const std::size_t size = character_size(path);
    const auto byte = static_cast<unsigned char>(path.front());
    const bool is_plain = size == 1 ? byte >= ' ' && byte <= '~' && byte != '"' : size != 0 && charset == Charset::utf8;
    safe += is_plain ? std::string(path.substr(0, size)) : fmt::format("%{:02X}", byte);
    path.remove_prefix(is_plain ? size : 1);
  }
  return safe;
}

}  // namespace kiln::ir
