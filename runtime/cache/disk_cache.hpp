#pragma once

#include <kiln/runtime/element_types.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::runtime {

// A folder of checksummed entries that processes share with no lock. When it passes its limit, those that have gone
// unused for longest are removed. It touches no file whose name is not one of its own.
class DiskCache {
 public:
  // In the order in which they give way.
  enum class Kind : u8 { kernel, tuning };

  struct Contents {
    u64 kernels = 0;
    u64 tunings = 0;
    u64 bytes = 0;
  };

  // An empty folder takes KILN_CACHE_DIR, or else the user's. Throws an `Error` for a variable that makes no sense.
  explicit DiskCache(const std::string& folder = "", bool is_wanted = true);

  [[nodiscard]] bool is_on() const { return is_on_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }  // Empty if the user has no home.
  [[nodiscard]] u64 limit_bytes() const { return limit_bytes_; }

  // Neither fails: an entry that is not whole, not for this key or not private is not there.
  [[nodiscard]] std::optional<std::string> load(Kind kind, std::string_view key) const;
  void store(Kind kind, std::string_view key, std::string_view payload) const;

  // Both throw an `Error` that names the file and the system's reason.
  [[nodiscard]] Contents contents() const;
  void clear() const;

 private:
  [[nodiscard]] bool reserve(u64 bytes) const;
  [[nodiscard]] u64 trim(u64 most_bytes) const;

  std::filesystem::path folder_;
  u64 limit_bytes_;
  bool is_on_;
};

}  // namespace kiln::runtime
