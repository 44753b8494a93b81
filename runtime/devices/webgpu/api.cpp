#include "runtime/devices/webgpu/api.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <sstream>

#include "support/environment.hpp"
#include "support/os/shared_library.hpp"

namespace kiln::runtime::webgpu {

Api::Api() {
  const support::SharedLibrary library("KILN_WEBGPU_LIBRARY",
                                       support::library_paths({"libwgpu_native.so"}, support::search_paths({}, "lib")));
#define KILN_WEBGPU_FIND(name) name = library.find<decltype(::name)>(#name);
  KILN_WEBGPU_FUNCTIONS(KILN_WEBGPU_FIND)
#undef KILN_WEBGPU_FIND
  identity = library.identity();

  // The structures change between major versions. A build that was not told its version says 0.
  constexpr std::uint32_t kMajor = 27;
  const std::uint32_t major = wgpuGetVersion() >> 24;
  if (major != 0 && major != kMajor)
    throw Error(fmt::format("the library is wgpu-native {}, and kiln needs {}", major, kMajor));
}

std::string one_line(WGPUStringView text) {
  if (text.data == nullptr) return {};
  std::istringstream words(text.length == WGPU_STRLEN ? std::string(text.data) : std::string(text.data, text.length));
  std::string line;
  for (std::string word; words >> word;) line += line.empty() ? word : ' ' + word;
  return line;
}

}  // namespace kiln::runtime::webgpu
