#include "runtime/cache/disk_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/client/settings.hpp"
#include "support/environment.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/os/private_file.hpp"
#include "support/os/process.hpp"

namespace kiln::runtime {
namespace {

namespace fs = std::filesystem;

constexpr u32 kDefaultLimitMebibytes = 1024;
constexpr u64 kBlockBytes = 4096;
constexpr std::size_t kDigestLength = 32;
constexpr std::array<std::string_view, 2> kExtensions{".kernel", ".tuning"};
constexpr std::string_view kPartial = ".partial-XXXXXX";

// Its size is the number of blocks in the cache. Processes add to it by appending, which needs no lock.
constexpr const char* kTally = "kiln.tally";

// What comes before an entry's payload. docs/caches.md has the format.
struct EntryHeader {
  EntryHeader() = default;
  EntryHeader(XXH128_hash_t of_key, std::string_view payload)
      : key{of_key.low64, of_key.high64},
        bytes(payload.size()),
        checksum(XXH3_64bits(payload.data(), payload.size())) {}

  bool operator==(const EntryHeader&) const = default;

  std::array<char, 4> magic{'k', 'i', 'l', 'n'};
  u32 version = 1;
  std::array<u64, 2> key{};
  u64 bytes = 0;
  u64 checksum = 0;
};
static_assert(std::has_unique_object_representations_v<EntryHeader> && std::endian::native == std::endian::little);

struct Found {
  std::optional<DiskCache::Kind> kind;  // Nothing for what a writer has not finished.
  fs::file_time_type used;
  u64 bytes;
  fs::path path;
};

u64 blocks_of(u64 bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

std::string name_of(DiskCache::Kind kind, XXH128_hash_t key) {
  return fmt::format("{:016x}{:016x}{}", key.high64, key.low64, kExtensions[static_cast<std::size_t>(kind)]);
}

std::vector<Found> list(const fs::path& folder) {
  std::vector<Found> all;
  if (!fs::exists(folder)) return all;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789abcdef") != kDigestLength) continue;
    const std::string_view extension = std::string_view(name).substr(kDigestLength);
    const auto* known = std::ranges::find(kExtensions, extension);
    const bool is_partial = extension.size() == kPartial.size() && extension.starts_with(".partial-");
    if (known == kExtensions.end() && !is_partial) continue;
    std::error_code gone;
    const fs::file_time_type used = entry.last_write_time(gone);
    const u64 bytes = entry.file_size(gone);
    if (gone) continue;
    all.push_back({{}, used, blocks_of(bytes) * kBlockBytes, entry.path()});
    if (!is_partial) all.back().kind = static_cast<DiskCache::Kind>(known - kExtensions.begin());
  }
  return all;
}

fs::path choose_folder(const std::string& wanted) {
  if (!wanted.empty()) return wanted;
  if (std::string set = support::environment("KILN_CACHE_DIR"); !set.empty()) return set;
  if (const fs::path caches = support::environment("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "kiln";
  const fs::path home = support::environment("HOME");
  return home.empty() ? home : home / ".cache/kiln";
}

bool is_allowed() {
  const std::string setting = support::environment("KILN_CACHE");
  if (setting.empty() || setting == "on" || setting == "off") return setting != "off";
  throw Error(fmt::format("KILN_CACHE is {:?}; it must be \"on\" or \"off\"", setting));
}

[[noreturn]] void refuse(std::string_view action, const fs::filesystem_error& error) {
  throw Error(fmt::format("{}: cannot {}: {}", error.path1().string(), action, error.code().message()));
}

}  // namespace

DiskCache::DiskCache(const std::string& folder, bool is_wanted)
    : limit_bytes_(u64{support::number_from_environment("KILN_CACHE_LIMIT_MIB").value_or(kDefaultLimitMebibytes)}
                   << 20) {
  std::error_code unknown;  // It is made absolute since the program may change its folder.
  folder_ = fs::absolute(choose_folder(folder), unknown);
  is_on_ = is_allowed() && is_wanted && !folder_.empty();
}

std::optional<std::string> DiskCache::load(Kind kind, std::string_view key) const {
  if (!is_on_) return {};
  const XXH128_hash_t digest = XXH3_128bits(key.data(), key.size());
  const auto file = support::PrivateFile::to_read(folder_ / name_of(kind, digest));
  const u64 size = file.trusted_size().value_or(0);
  EntryHeader header;
  if (size < sizeof header || size > limit_bytes_ || !file.read(&header, sizeof header)) return {};
  if (header.bytes != size - sizeof header) return {};
  std::string payload(header.bytes, 0);
  if (!file.read(payload.data(), payload.size()) || header != EntryHeader(digest, payload)) return {};
  file.touch();
  return payload;
}

// A reader sees a whole entry or none. After a power cut it may see neither, which is what the checksum is for.
void DiskCache::store(Kind kind, std::string_view key, std::string_view payload) const try {
  const u64 bytes = sizeof(EntryHeader) + payload.size();
  if (!is_on_ || bytes > limit_bytes_ / 2 || !support::is_within_file_size_limit(bytes)) return;
  support::create_private_folder(folder_);
  if (!reserve(bytes)) return;
  const XXH128_hash_t digest = XXH3_128bits(key.data(), key.size());
  const fs::path path = folder_ / name_of(kind, digest);
  std::string partial = fs::path(path).replace_extension(kPartial);
  const auto file = support::PrivateFile::create_unique(partial);
  if (!file.is_open()) return;
  const EntryHeader header(digest, payload);
  const bool is_whole = file.write(&header, sizeof header) && file.write(payload.data(), payload.size());
  if (!is_whole || std::rename(partial.c_str(), path.c_str()) != 0) std::remove(partial.c_str());
} catch (const fs::filesystem_error&) {  // NOLINT(*-empty-catch): it costs only speed.
}

// The folder is listed only when the tally is new or too large, so storing takes constant time on average.
bool DiskCache::reserve(u64 bytes) const {
  const auto tally = support::PrivateFile::to_append(folder_ / kTally);
  const std::string marks(blocks_of(bytes), 0);
  const std::optional<u64> before = tally.trusted_size();
  if (!before || *before == 0 || (*before + marks.size()) * kBlockBytes > limit_bytes_) {
    const u64 left = trim((limit_bytes_ - bytes) / 4 * 3) / kBlockBytes;
    if (!before) return true;
    const u64 added_meanwhile = std::max(tally.trusted_size().value_or(0), *before) - *before;
    if (!support::is_within_file_size_limit(left + added_meanwhile) || !tally.resize(left + added_meanwhile))
      return false;
  }
  return support::is_within_file_size_limit(tally.trusted_size().value_or(0) + marks.size()) &&
         tally.write(marks.data(), marks.size());
}

u64 DiskCache::trim(u64 most_bytes) const {
  std::vector<Found> all = list(folder_);
  std::ranges::sort(all, {}, [](const Found& found) { return std::tie(found.kind, found.used); });
  u64 bytes = 0;
  for (const Found& found : all) bytes += found.bytes;
  for (const Found& found : all) {
    if (bytes <= most_bytes) break;
    fs::remove(found.path);
    bytes -= found.bytes;
  }
  return bytes;
}

DiskCache::Contents DiskCache::contents() const try {
  Contents contents;
  for (const Found& found : list(folder_)) {
    contents.kernels += found.kind == Kind::kernel ? 1 : 0;
    contents.tunings += found.kind == Kind::tuning ? 1 : 0;
    contents.bytes += found.bytes;
  }
  return contents;
} catch (const fs::filesystem_error& error) {
  refuse("read", error);
}

void DiskCache::clear() const try {
  if (folder_.empty()) return;
  for (const Found& found : list(folder_)) fs::remove(found.path);
  fs::remove(folder_ / kTally);
} catch (const fs::filesystem_error& error) {
  refuse("remove", error);
}

}  // namespace kiln::runtime
