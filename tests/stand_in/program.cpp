#include "tests/stand_in/program.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

namespace stand_in {
namespace {

class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("no temporary folder");
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::string operator/(const char* name) const { return fmt::format("{}/{}", path_, name); }
  void write(const char* name, std::string_view bytes) const { std::ofstream(*this / name, std::ios::binary) << bytes; }
  std::string read(const char* name) const {
    return (std::ostringstream() << std::ifstream(*this / name, std::ios::binary).rdbuf()).str();
  }

 private:
  std::string path_ = "/tmp/kiln-stand-in-XXXXXX";
};

}  // namespace

Program::Program(std::string_view object) {
  const Folder folder;
  folder.write("kernel.so", object);
  handle_ = dlopen((folder / "kernel.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

Program::~Program() { dlclose(handle_); }

const Kernel* Program::kernel(const std::string& name) const {
  return static_cast<const Kernel*>(dlsym(handle_, ("stand_in_kernel_" + name).c_str()));
}
Runtime& Program::runtime() const { return *static_cast<Runtime*>(dlsym(handle_, "stand_in_runtime")); }
unsigned char* Program::dynamic_shared() const {
  return static_cast<unsigned char*>(dlsym(handle_, "stand_in_dynamic_shared"));
}

Compiled compile(const std::string& source, const std::vector<std::string>& definitions) {
  static const std::regex entry(R"(extern "C" __global__ void (?:__launch_bounds__\(\d+\) )?(\w+)\()");
  static const std::regex dynamic(R"(extern __shared__ ([^;]*\[\]);)");
  std::vector<std::string> kernels;
  std::string text;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    if (line.find("extern") == std::string::npos) continue;
    if (std::smatch match; std::regex_search(line, match, entry)) kernels.push_back(match[1]);
    line = std::regex_replace(line, dynamic, R"(extern $1 asm("stand_in_dynamic_shared");)");
  }
  return compile_with_shim(std::move(text), std::move(kernels), STAND_IN_SHIM, definitions);
}

Compiled compile_with_shim(std::string source, std::vector<std::string> kernels, const std::string& shim,
                           const std::vector<std::string>& definitions) {
  static const std::regex aligned(R"((struct alignas\((\d+)\) [^}]*)\})");
  Compiled compiled{.kernels = std::move(kernels)};
  std::string text;
  std::istringstream lines(std::move(source));
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    if (line.starts_with("struct "))
      line = std::regex_replace(line, aligned, "$1 [[no_unique_address]] stand_in::Aligned<$2> check; }");
  }
  for (const std::string& name : compiled.kernels) text += fmt::format("STAND_IN_EXPORT({})\n", name);

  const Folder folder;
  folder.write("source", text);
  folder.write("options", fmt::format(R"(-x c++ -std=c++17 -O0 -w -fPIC -c -fvisibility=hidden -fno-exceptions
      -ffp-contract=off -fbracket-depth=1024 -ftrap-function=stand_in_trap -fsanitize-trap=all
      -fsanitize=alignment,array-bounds,signed-integer-overflow,shift-exponent,integer-divide-by-zero -include "{}" {})",
                                      shim, fmt::join(definitions, " ")));
  // If clang links too, it starts a second copy of itself, which takes a third of the time.
  const std::string command =
      fmt::format("cd {} && '{}' @options source -o kernel.o 2>log && ld -shared kernel.o -lm -o kernel.so 2>>log",
                  folder / ".", STAND_IN_CLANG);
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(command.c_str()) == 0) compiled.object = folder.read("kernel.so");
  compiled.log = folder.read("log");
  return compiled;
}

}  // namespace stand_in
