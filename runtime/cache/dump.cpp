#include "runtime/cache/dump.hpp"

#include <kiln/ir/function.hpp>
#include <kiln/ir/text.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "runtime/client/settings.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace kiln::runtime {

std::string file_stem(const ir::Function& function, const Specialisation& specialisation) {
  return fmt::format("{}-{}", codegen::safe_name(function.name), codegen::kernel_id(function, specialisation));
}

Dump::Dump(const ir::Function& function, const Specialisation& specialisation) {
  const std::filesystem::path folder = support::folder_from_environment("KILN_DUMP");
  if (folder.empty()) return;
  stem_ = folder / file_stem(function, specialisation);
  write("kir", ir::print(function));
}

bool Dump::is_on() { return !support::environment("KILN_DUMP").empty(); }

void Dump::write(std::string_view extension, std::string_view text) const try {
  if (!stem_.empty()) support::write_file(fmt::format("{}.{}", stem_.string(), extension), text);
} catch (const Error& error) {
  throw Error(fmt::format("KILN_DUMP: {}", error.what()));
}

}  // namespace kiln::runtime
