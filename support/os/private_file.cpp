#include "support/os/private_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

namespace kiln::support {
namespace {

constexpr int kSafely = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

}  // namespace

PrivateFile PrivateFile::to_read(const std::filesystem::path& path) {
  return PrivateFile(::open(path.c_str(), O_RDONLY | kSafely));
}

PrivateFile PrivateFile::to_append(const std::filesystem::path& path) {
  return PrivateFile(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | kSafely, 0600));
}

PrivateFile PrivateFile::create_unique(std::string& path) { return PrivateFile(mkostemp(path.data(), O_CLOEXEC)); }

PrivateFile::~PrivateFile() {
  if (is_open()) close(descriptor_);
}

std::optional<std::uint64_t> PrivateFile::trusted_size() const {
  struct stat status{};
  const bool is_trusted = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
                          (status.st_uid == geteuid() || status.st_uid == 0) &&
                          (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_trusted ? std::optional<std::uint64_t>(status.st_size) : std::nullopt;
}

bool PrivateFile::read(void* to, std::uint64_t bytes) const {
  return is_open() && std::cmp_equal(::read(descriptor_, to, bytes), bytes);
}

bool PrivateFile::write(const void* from, std::uint64_t bytes) const {
  return is_open() && std::cmp_equal(::write(descriptor_, from, bytes), bytes);
}

bool PrivateFile::resize(std::uint64_t bytes) const { return ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0; }

void PrivateFile::touch() const { futimens(descriptor_, nullptr); }

void create_private_folder(const std::filesystem::path& folder) {
  if (mkdir(folder.c_str(), 0700) == 0 || errno != ENOENT || !folder.has_relative_path()) return;
  create_private_folder(folder.parent_path());
  mkdir(folder.c_str(), 0700);
}

}  // namespace kiln::support
