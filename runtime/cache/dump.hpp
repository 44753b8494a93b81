#pragma once

#include <kiln/codegen/compiler.hpp>

#include <filesystem>
#include <string_view>

namespace kiln::runtime {

// `<name>-<hash>`, whatever the name holds.
std::string file_stem(const ir::Function& function, const Specialisation& specialisation);

// Writes a kernel's files into the folder that KILN_DUMP names. Does nothing if it names none.
class Dump {
 public:
  // Writes the `.kir`, so that it is there even if the compile then fails.
  Dump(const ir::Function& function, const Specialisation& specialisation);

  static bool is_on();

  void write(std::string_view extension, std::string_view text) const;

 private:
  std::filesystem::path stem_;
};

}  // namespace kiln::runtime
