#include "tests/gpu/machine_code.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "codegen/registry.hpp"
#include "codegen/targets/cuda/architectures.hpp"
#include "codegen/targets/hip/architectures.hpp"

namespace kiln {
namespace {

constexpr auto kAtStart = std::regex_constants::match_continuous;

std::vector<std::string> lines_of(std::istream&& text) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

// Gives the code of each function in the binary.
std::map<std::string, std::string> disassemble(const std::string& binary, bool is_nvidia) {
  const std::string path = fmt::format("{}kiln-machine-code-{}", ::testing::TempDir(), getpid());
  std::ofstream(path) << binary;
  const std::string tool =
      is_nvidia ? "'" KILN_NVDISASM "' -c" : "'" KILN_OBJDUMP "' -d --symbolize-operands --no-leading-addr";
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(fmt::format("{0} '{1}' >'{1}.s'", tool, path).c_str()) != 0) throw Error(tool + " failed");
  static const std::regex of_nvidia(R"(^\s+/\*[0-9a-f]{4,}\*/\s+(.*?) *;|^(\.L_x_\d+:))");
  static const std::regex of_amd(R"(^\t([a-z].*?) *//|^<(L\d+)>(:))");
  static const std::regex function_start(R"(^\.text\.(\w+):|^<(kiln_\w+)>:)");
  std::map<std::string, std::string> code;
  std::string function;
  for (const std::string& line : lines_of(std::ifstream(path + ".s"))) {
    if (std::smatch match; std::regex_search(line, match, function_start, kAtStart)) {
      function = match.format("$1$2");
    } else if (std::regex_search(line, match, is_nvidia ? of_nvidia : of_amd, kAtStart)) {
      code[function] += match.format("$1$2$3\n");
    }
  }
  std::filesystem::remove(path);
  std::filesystem::remove(path + ".s");
  return code;
}

class PathFinder {
 public:
  explicit PathFinder(const std::string& code) : lines_(lines_of(std::istringstream(code))) {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      if (lines_[index].ends_with(':')) labels_[lines_[index]] = index;
    }
  }

  // A line that is still being worked on has no paths yet, which cuts each loop at its jump back.
  const std::vector<int>& from(std::size_t index) {
    static const std::regex jump(R"(^(@\S+ )?(BRA\S*( !?U?P\d,)?|s_branch|s_cbranch_\w+) `?\(?([.\w]+))");
    static const std::regex exit(R"(^(@\S+ )?(EXIT|s_endpgm))");
    static const std::regex access(R"(^(@\S+ )?(LDG|STG|LDS|STS|ATOM|RED|global_|ds_))");
    const auto [entry, is_new] = paths_.try_emplace(index);
    if (!is_new || index == lines_.size()) return entry->second;
    const std::string& line = lines_[index];
    std::vector<int> paths;
    bool goes_on = true;
    if (std::smatch match; std::regex_search(line, match, jump, kAtStart)) {
      paths = from(labels_.at(match.str(4) + ':'));
      goes_on = match[1].matched || match[3].matched || line.starts_with("s_cbranch");
    } else if (std::regex_search(line, match, exit, kAtStart)) {
      paths = {0};
      goes_on = match[1].matched;
    }
    if (goes_on) {
      const std::vector<int>& others = from(index + 1);
      paths.resize(std::max(paths.size(), others.size()), INT32_MAX);
      for (std::size_t count = 0; count < others.size(); ++count) paths[count] = std::min(paths[count], others[count]);
    }
    if (!paths.empty() && std::regex_search(line, access, kAtStart)) paths.insert(paths.begin(), paths.front());
    for (int& length : paths) length += line.ends_with(':') ? 0 : 1;
    return entry->second = paths;
  }

 private:
  std::vector<std::string> lines_;
  std::map<std::string, std::size_t> labels_;
  std::map<std::size_t, std::vector<int>> paths_;
};

}  // namespace

CompiledKernel<LaunchedCompiler> LaunchedCompiler::compile(const ir::Function& function,
                                                           Specialisation specialisation) const {
  // A device takes its GPU's name from the driver, so it may be one that `find_target` refuses.
  const codegen::BackEnd& chosen = codegen::find_back_end(back_end);
  const codegen::Target target =
      is_nvidia() ? codegen::cuda::describe_gpu(chosen, arch, 48 << 10)
                  : codegen::hip::describe_gpu(chosen, arch, arch.starts_with("gfx9") ? 64 : 32, 48 << 10);
  for (Specialisation::BufferFacts& facts : specialisation.buffers) facts.fine_grained = fine_grained;
  const auto [bytes, entry] =
      codegen::compile(function, target,
                       {.specialisation = specialisation, .wants_source = false, .launch_finds_interior = true})
          .repr;
  const std::map<std::string, std::string> code = disassemble(bytes.value(), is_nvidia());
  return {.source = code.at(entry.symbol),
          .repr = code.at(entry.interior.symbol.empty() ? entry.symbol : entry.interior.symbol)};
}

int count_lines(const std::string& code, const char* pattern) {
  const std::regex wanted(pattern);
  return static_cast<int>(std::ranges::count_if(
      lines_of(std::istringstream(code)), [&](const std::string& line) { return std::regex_search(line, wanted); }));
}

std::vector<int> shortest_paths(const std::string& code) { return PathFinder(code).from(0); }

}  // namespace kiln
