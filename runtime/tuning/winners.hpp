#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace kiln::runtime {

// One client's in-memory cache of tuning results: the winning candidate's name for each key.
class Winners {
 public:
  std::optional<std::string> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = names_.find(key);
    return found != names_.end() ? std::optional(found->second) : std::nullopt;
  }

  void add(const std::string& key, const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (names_.size() == kCapacity) names_.clear();  // The disk cache still has them.
    names_[key] = name;
  }

  // Held for a whole tuning run, because concurrent runs would disturb each other's times.
  std::recursive_mutex turn;

 private:
  static constexpr std::size_t kCapacity = 1 << 16;

  std::mutex mutex_;
  std::unordered_map<std::string, std::string> names_;
};

}  // namespace kiln::runtime
