#include "support/files.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <random>
#include <system_error>
#include <vector>

#include "support/os/process.hpp"

namespace kiln::support {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

File open(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  check(file != nullptr);
  return file;
}

void write(std::FILE* file, std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0);
}

void write_and_close(File file, std::string_view bytes) {
  write(file.get(), bytes);
  check(std::fclose(file.release()) == 0);
}

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// A complete file under a temporary name, beside the one that it is to replace. It is removed unless it has done so.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(follow_links(path)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!partial_.empty()) std::remove(partial_.c_str());
  }

  void write(fs::file_status status, std::string_view bytes) {
    fs::path partial = path_.parent_path() / fmt::format(".kiln-{:08x}", std::random_device()());
    File file = open(partial, "wbx");
    partial_ = std::move(partial);
    if (fs::exists(status)) fs::permissions(partial_, status.permissions());
    write_and_close(std::move(file), bytes);
  }

  void commit() {
    fs::rename(partial_, path_);
    partial_.clear();
  }

 private:
  fs::path path_;
  fs::path partial_;
};

template <class Action>
void writing(const fs::path& path, const Action& action) try {
  action();
} catch (const std::system_error& error) {
  throw Error(fmt::format("{}: cannot write: {}", path.string(), error.code().message()));
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  return read_file(path, [=](std::string_view /*start*/) { return max_bytes; });
}

std::string read_file(const fs::path& path, const std::function<std::uint64_t(std::string_view)>& limit_for) try {
  const File file = open(path, "rb");
  std::string block(std::size_t{1} << 16, '\0');
  const auto next_block = [&] {
    const std::size_t size = std::fread(block.data(), 1, block.size(), file.get());
    check(std::ferror(file.get()) == 0);
    return std::string_view(block.data(), size);
  };
  std::string text(next_block());
  const std::uint64_t max_bytes = limit_for(text);
  const auto check_size = [&](std::uint64_t size) {
    if (size <= max_bytes) return;
    throw Error(fmt::format("{}:1:1: the file is larger than the limit of {} MiB", path.string(), max_bytes >> 20));
  };
  check_size(text.size());
  if (fs::is_regular_file(path)) {
    const std::uint64_t size = fs::file_size(path);
    check_size(size);
    text.reserve(size);
  }
  while (std::feof(file.get()) == 0) {
    const std::string_view more = next_block();
    check_size(text.size() + more.size());
    text += more;
  }
  return text;
} catch (const std::system_error& error) {
  throw Error(fmt::format("{}: cannot read: {}", path.string(), error.code().message()));
}

void write_file(const fs::path& path, std::string_view bytes) { write_files(std::array{FileContents{path, bytes}}); }

void write_files(std::span<const FileContents> files) {
  std::vector<std::optional<Replacement>> replacements(files.size());
  for (std::size_t index = 0; index < files.size(); ++index) {
    const FileContents& file = files[index];
    writing(file.path, [&] {
      const fs::file_status status = fs::status(file.path);  // Throws for a cycle of links.
      if (fs::exists(status) && !fs::is_regular_file(status)) {
        write_and_close(open(file.path, "wb"), file.bytes);
      } else {
        replacements[index].emplace(file.path).write(status, file.bytes);
      }
    });
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (replacements[index]) writing(files[index].path, [&] { replacements[index]->commit(); });
  }
}

void check_writable(const fs::path& path) {
  writing(path, [&] {
    const fs::file_status status = fs::status(path);
    if (fs::is_directory(status)) throw std::system_error(std::make_error_code(std::errc::is_a_directory));
    const bool is_replaced = !fs::exists(status) || fs::is_regular_file(status);
    check(may_write_to(is_replaced ? follow_links(path).parent_path() / "." : path));
  });
}

void write_standard_output(std::string_view bytes) try {
  write(stdout, bytes);
} catch (const std::system_error& error) {
  throw Error(fmt::format("standard output: cannot write: {}", error.code().message()));
}

}  // namespace kiln::support
