#include "tools/kernel_file.hpp"

#include <kiln/ir/text.hpp>

#include "ir/limits.hpp"
#include "support/files.hpp"

namespace kiln::tools {

KernelFile KernelFile::read(const std::filesystem::path& path) {
  using runtime::SavedLaunch;
  // A damaged recording may have only its extension to be known by.
  const auto is_recording = [&](std::string_view bytes) {
    return SavedLaunch::is_start(bytes) || path.extension() == SavedLaunch::kExtension;
  };
  std::string bytes = support::read_file(path, [&](std::string_view start) -> u64 {
    return is_recording(start) ? SavedLaunch::kMaxBytes : ir::kMaxTextBytes;
  });
  if (!is_recording(bytes)) return {ir::parse(bytes, path.string())};
  SavedLaunch saved = SavedLaunch::parse(std::move(bytes), path.string());
  return {*saved.function, std::move(saved)};
}

}  // namespace kiln::tools
