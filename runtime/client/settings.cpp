#include "runtime/client/settings.hpp"

#include "support/environment.hpp"

#include <fmt/core.h>

#include <charconv>

namespace kiln::runtime {

std::optional<u32> parse_number(std::string_view text) {
  u32 number = 0;
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return status == std::errc{} && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<u32> number_from_environment(const char* variable) {
  const std::string text = ir::environment(variable);
  if (text.empty()) return {};
  const std::optional<u32> number = parse_number(text);
  if (!number) throw Error(fmt::format("{} is {:?}, which is not a number", variable, text));
  return number;
}

bool is_set(const char* variable) {
  const std::string text = ir::environment(variable);
  return !text.empty() && text != "0";
}

std::filesystem::path folder_from_environment(const char* variable) {
  std::filesystem::path folder = ir::environment(variable);
  std::error_code status;
  if (!folder.empty()) std::filesystem::create_directories(folder, status);
  if (status) throw Error(fmt::format("{}: cannot create {}: {}", variable, folder.string(), status.message()));
  return folder;
}

ClientOptions with_environment(ClientOptions options) {
  if (options.arch.empty()) options.arch = ir::environment("KILN_CPU_ARCH");
  if (options.gpu_compiler.empty()) options.gpu_compiler = ir::environment("KILN_GPU_COMPILER");
  options.check_reads |= is_set("KILN_CHECK_READS");
  // Each of these settles the width of a plane, so a program that sets one is not overruled by the other's variable.
  if (options.plane_dim == 0 && options.modelled_gpu.empty()) {
    options.plane_dim = number_from_environment("KILN_PLANE_DIM").value_or(0);
    options.modelled_gpu = ir::environment("KILN_MODELLED_GPU");
  }
  if (options.threads == 0) options.threads = number_from_environment("KILN_CPU_THREADS").value_or(0);
  return options;
}

bool wants_debug_info() { return is_set("KILN_DEBUG_INFO"); }

}  // namespace kiln::runtime
