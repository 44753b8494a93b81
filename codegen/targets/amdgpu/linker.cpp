#include "codegen/targets/amdgpu/linker.hpp"

#include <kiln/support/error_boundary.hpp>

#include <lld/Common/Driver.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

#include <array>
#include <mutex>

#include "support/os/memory.hpp"

LLD_HAS_DRIVER(elf)

namespace kiln::codegen::amdgpu {
namespace {

void check(std::error_code code) {
  if (code) throw Error("cannot use a temporary file to link a code object: " + code.message());
}

// LLD reads and writes only files.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view contents) {
    int descriptor = -1;
    check(llvm::sys::fs::createTemporaryFile("kiln", "o", descriptor, path_));
    remover_.setFile(path_);
    llvm::raw_fd_ostream file(descriptor, true);
    (file << contents).flush();
    const std::error_code code = file.error();
    file.clear_error();  // Or the destructor would abort.
    check(code);
  }

  const char* path() { return path_.c_str(); }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

}  // namespace

std::string link_shared_object(std::string_view object) {
  constexpr std::size_t kLinkerMemory = std::size_t{16} << 20;
  support::require_memory(kLinkerMemory + (4 * object.size()));
  TemporaryFile input(object);
  TemporaryFile output("");
  std::string log;
  llvm::raw_string_ostream messages(log);
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const std::array arguments{"ld.lld", "-shared", "--no-undefined", "--threads=1", input.path(), "-o", output.path()};
  if (lld::lldMain(arguments, messages, messages, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    throw Error("LLD cannot link the code object: " + log);
  const auto linked = llvm::MemoryBuffer::getFile(output.path());
  check(linked.getError());
  return (*linked)->getBuffer().str();
}

}  // namespace kiln::codegen::amdgpu
