#pragma once

#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "tests/support/errors.hpp"

namespace kiln {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline void step(Array<u32> to, Array<const u32> from, Val<u32> factor) {
  to[absolute_pos()] = from[absolute_pos()] * factor + 1;
}

// `to = from * factor + 1`.
inline constexpr Kernel kStep{"step", step};

inline void add_constant(Array<u32> data, Comptime<u32> amount) { data[absolute_pos()] += *amount; }
inline constexpr Kernel kAddConstant{"add_constant", add_constant};

inline void expect_below(Array<const u32> data, Val<u32> limit) { assert_(data[absolute_pos()] < limit); }
inline constexpr Kernel kExpectBelow{"expect_below", expect_below};

inline std::string device_name() { return Client::open().properties().name; }
inline bool is_gpu_driver() { return device_name() == "cuda" || device_name() == "hip"; }
inline bool is_on_host() {
  return !is_gpu_driver() && device_name() != "vulkan" && device_name() != "webgpu" && device_name() != "opencl";
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "kiln größe-XXXXXX";
    path_ = mkdtemp(name.data());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Turns the disk cache on, in a folder that does not exist yet.
class WithDiskCache : public ::testing::Test {
 protected:
  void SetUp() override {
    unsetenv("KILN_CACHE");
    setenv("KILN_CACHE_DIR", folder_.c_str(), 1);
  }

  void TearDown() override {
    setenv("KILN_CACHE", "off", 1);
    unsetenv("KILN_CACHE_DIR");
    unsetenv("KILN_CACHE_LIMIT_MIB");
  }

  TemporaryFolder root_;
  std::filesystem::path folder_ = root_.path() / "caches/kiln";
};

inline void write_text(const std::filesystem::path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
}

}  // namespace kiln
