#include "dump.hpp"

#include <kiln/ir/error.hpp>
#include <kiln/ir/function.hpp>
#include <kiln/ir/text.hpp>

#include <kiln/ir/environment.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace kiln::runtime {

Dump::Dump(const ir::Function& function, const Specialisation& specialisation) {
  const std::filesystem::path folder = ir::environment("KILN_DUMP");
  if (folder.empty()) return;
  std::error_code status;
  std::filesystem::create_directories(folder, status);
  if (status) throw Error(fmt::format("KILN_DUMP: cannot create {}: {}", folder.string(), status.message()));
  stem_ =
      folder / fmt::format("{}-{}", codegen::safe_name(function.name), codegen::kernel_id(function, specialisation));
  write("kir", ir::print(function));
}

bool Dump::is_on() { return !ir::environment("KILN_DUMP").empty(); }

void Dump::write(std::string_view extension, std::string_view text) const {
  if (stem_.empty()) return;
  const std::string path = fmt::format("{}.{}", stem_.string(), extension);
  // Other threads and processes may dump the same kernel. A reader sees only whole files.
  const std::string partial = fmt::format("{}.{}.partial", path, gettid());
  std::ofstream file(partial, std::ios::binary);
  file << text;
  file.close();
  std::error_code status(file ? 0 : errno, std::generic_category());
  if (file) std::filesystem::rename(partial, path, status);
  if (!file || status) {
    const std::string why = status.message();
    std::filesystem::remove(partial, status);
    throw Error(fmt::format("KILN_DUMP: cannot write {}: {}", path, why));
  }
}

}  // namespace kiln::runtime
