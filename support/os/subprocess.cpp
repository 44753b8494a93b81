#include "support/os/subprocess.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <ranges>
#include <system_error>

#include "support/environment.hpp"
#include "support/files.hpp"

namespace kiln::support {
namespace {

// A file with no name. Unlike a pipe, it never fills, and a program can seek in it.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("kiln", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  void write(std::string_view bytes) const {
    if (pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
      throw std::system_error(errno, std::generic_category(), "pwrite");
  }

  [[nodiscard]] std::string read() const { return read_file(fmt::format("/proc/self/fd/{}", descriptor_), UINT32_MAX); }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

bool spawn_and_wait(const std::vector<std::string>& command, const std::vector<int>& streams) {
  std::vector<char*> arguments;
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int number = 0;
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, stream, number++);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::generic_category().message(error)));
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

std::optional<std::filesystem::path> find_program(std::string_view name, const std::vector<std::string>& folders) {
  const std::string path = environment("PATH");
  std::vector<std::filesystem::path> places;
  for (const auto folder : std::views::split(path, ':')) places.emplace_back(folder.begin(), folder.end());
  places.insert(places.end(), folders.begin(), folders.end());
  if (name.find('/') != std::string_view::npos) places = {"."};
  for (const std::filesystem::path& folder : places) {
    const std::filesystem::path program = folder / name;
    std::error_code unreadable;
    if (is_regular_file(program, unreadable) && access(program.c_str(), X_OK) == 0) return absolute(program);
  }
  return {};
}

Finished capture_program(const std::vector<std::string>& command, std::string_view input) {
  const MemoryFile in;
  const MemoryFile out;
  in.write(input);
  const bool succeeded = spawn_and_wait(command, {in.descriptor(), out.descriptor(), out.descriptor()});
  return {succeeded, out.read()};
}

bool run_program(const std::vector<std::string>& command) { return spawn_and_wait(command, {}); }

}  // namespace kiln::support
