#include "support/os/process.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace kiln::support {

std::uint32_t process_id() { return getpid(); }

std::string machine_name() {
  utsname system{};
  uname(&system);
  return system.machine;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool may_write_to(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

bool is_within_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

void ignore_file_size_signal() { std::signal(SIGXFSZ, SIG_IGN); }

void set_default_variable(const char* variable, const char* value) { setenv(variable, value, 0); }

}  // namespace kiln::support
