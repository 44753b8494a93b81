// The disk cache, the bound on the memory cache, and compiling ahead.
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/cache/disk_cache.hpp"
#include "support/files.hpp"
#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using runtime::DiskCache;
constexpr DiskCache::Kind kKernel = DiskCache::Kind::kernel;

class Store : public WithDiskCache {
 protected:
  [[nodiscard]] std::vector<fs::path> entries() const {
    std::vector<fs::path> all;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (entry.path().extension() == ".kernel") all.push_back(entry.path());
    }
    return all;
  }

  static std::string text_of(const fs::path& path) { return support::read_file(path, UINT32_MAX); }
};

TEST_F(Store, IsPrivate) {
  DiskCache().store(kKernel, "key", "payload");
  EXPECT_EQ(DiskCache().load(kKernel, "key"), "payload");
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
  const fs::path entry = entries().at(0);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(DiskCache().load(kKernel, "key"), std::nullopt) << "anyone could have written it";
}

TEST_F(Store, NoticesEveryCutAndEveryChangedByte) {
  const DiskCache cache;
  cache.store(kKernel, "key", "payload");
  const fs::path entry = entries().at(0);
  const std::string whole = text_of(entry);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 0x40;
    for (const std::string& text : {changed, whole.substr(0, at), whole + changed[at]}) {
      write_text(entry, text);
      ASSERT_EQ(cache.load(kKernel, "key"), std::nullopt) << at;
    }
  }
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), 0600), 0);
  EXPECT_EQ(cache.load(kKernel, "key"), std::nullopt);
}

TEST_F(Store, StaysWithinItsLimitAndKeepsWhatIsUsed) {
  setenv("KILN_CACHE_LIMIT_MIB", "1", 1);
  write_text(folder_ / "notes.kernel", "the user's own");
  const DiskCache cache;
  cache.store(DiskCache::Kind::tuning, "tuned", "winner");
  cache.store(kKernel, "favourite", "kept");
  for (int number = 0; number < 200; ++number) {
    // The file system's clock is too coarse to tell these apart.
    for (const fs::path& entry : entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
    ASSERT_EQ(cache.load(kKernel, "favourite"), "kept");
    cache.store(kKernel, std::to_string(number), std::string(30'000, 'x'));
    ASSERT_LE(cache.contents().bytes, 1 << 20);
  }
  EXPECT_GT(cache.contents().bytes, 1 << 19);
  EXPECT_TRUE(cache.load(kKernel, "199"));
  EXPECT_FALSE(cache.load(kKernel, "0"));
  EXPECT_EQ(cache.load(DiskCache::Kind::tuning, "tuned"), "winner");
  cache.clear();
  EXPECT_THAT(entries(), ElementsAre(folder_ / "notes.kernel"));
}

TEST_F(Store, RefusesSettingsThatMakeNoSense) {
  setenv("KILN_CACHE_LIMIT_MIB", "1G", 1);
  EXPECT_THAT(error_of([] { Client::open("interp"); }), HasSubstr("KILN_CACHE_LIMIT_MIB is \"1G\""));
  unsetenv("KILN_CACHE_LIMIT_MIB");
  setenv("KILN_CACHE", "no", 1);
  EXPECT_THAT(error_of([] { Client::open("interp"); }), HasSubstr("must be \"on\" or \"off\""));
}

// On devices that have binaries.
class Binaries : public Store {
 protected:
  // In a client of its own. Gives how many came from the disk.
  static u64 hits_in_adding(u32 amount, const ClientOptions& options = {}) {
    const Client client = Client::open(device_name(), options);
    const Buffer<u32> data = client.upload<u32>({1, 2});
    kAddConstant.launch(client, {1}, {2}, data, amount);
    EXPECT_THAT(client.download(data), ElementsAre(1 + amount, 2 + amount));
    const ClientStatistics counts = client.statistics();
    EXPECT_EQ(counts.compiles + counts.disk_hits, 1);
    return counts.disk_hits;
  }
};

TEST_F(Binaries, ServeTheNextClientUnlessTheCacheIsOff) {
  EXPECT_EQ(hits_in_adding(1, {.disk_cache = false}), 0);
  EXPECT_FALSE(fs::exists(folder_));
  EXPECT_EQ(hits_in_adding(1), 0);
  EXPECT_EQ(hits_in_adding(1), 1);
  EXPECT_EQ(hits_in_adding(2), 0);
  EXPECT_EQ(hits_in_adding(1, {.cache_dir = root_.path() / "other"}), 0);
  setenv("KILN_CACHE", "off", 1);
  EXPECT_EQ(hits_in_adding(1), 0);
}

TEST_F(Binaries, AreKeyedOnWhatTheCompilerAssumed) {
  const auto hits = [](bool overlaps, Math math) {
    const Client client = Client::open();
    const Buffer<u32> from = client.upload<u32>({5});
    const Buffer<u32> to = overlaps ? from : client.zeros<u32>(1);
    Kernel{"step", step, {.math = math}}.launch(client, {1}, {1}, to, from, 2);
    EXPECT_THAT(client.download(to), ElementsAre(11));
    return client.statistics().disk_hits;
  };
  EXPECT_EQ(hits(false, Math::standard), 0);
  EXPECT_EQ(hits(true, Math::standard), 0);
  EXPECT_EQ(hits(false, Math::strict), 0);
  EXPECT_EQ(hits(true, Math::standard), 1);
}

TEST_F(Binaries, ThatAreCutOffCorruptOrForeignAreRebuilt) {
  hits_in_adding(1);
  const fs::path entry = entries().at(0);
  const std::string whole = text_of(entry);
  hits_in_adding(2);
  const std::vector<fs::path> both = entries();
  const std::string another_kernels = text_of(both.at(both[0] == entry ? 1 : 0));
  std::string corrupt = whole;
  corrupt[whole.size() / 2] ^= 1;
  for (const std::string& text : {whole.substr(0, whole.size() - 1), corrupt, another_kernels}) {
    write_text(entry, text);
    EXPECT_EQ(hits_in_adding(1), 0);
    EXPECT_EQ(hits_in_adding(1), 1);
  }
}

TEST_F(Binaries, NeedNoFolderThatCanBeWritten) {
  write_text(root_.path() / "file", "");
  // Not even root can write in these.
  for (const fs::path& place : {root_.path() / "file/below", fs::path("/proc")})
    EXPECT_EQ(hits_in_adding(1, {.cache_dir = place}), 0);
}

TEST_F(Store, LeavesNothingBehindWhenItIsFull) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  DiskCache().store(kKernel, "large", std::string(1000, 'x'));
  DiskCache().store(kKernel, "small", "x");
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(DiskCache().load(kKernel, "large"), std::nullopt);
  EXPECT_EQ(DiskCache().load(kKernel, "small"), "x");
  EXPECT_EQ(DiskCache().contents().bytes, 4096);
}

TEST(MemoryCache, EvictsWhatHasGoneUnusedEvenWhileItIsPending) {
  const Client client = Client::open(device_name(), {.max_kernels = 2});
  const Stream stream(client);
  const Buffer<u32> data = client.zeros<u32>(4);
  for (const u32 amount : {1, 10, 1, 100, 1, 10}) kAddConstant.launch(stream, {1}, {4}, data, amount);
  EXPECT_THAT(client.download(data), Each(123));
  EXPECT_EQ(client.statistics().compiles, 4);
  EXPECT_EQ(client.statistics().kernels, 2);
}

TEST(Precompile, CompilesEachKernelOnceAndRunsNone) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(4);
  const auto launches = [&](const Client& on) {
    for (const u32 amount : {1, 2, 3, 4, 5, 6, 1}) kAddConstant.launch(on, {1}, {4}, data, amount);
  };
  client.precompile(launches);
  EXPECT_EQ(client.statistics().compiles, 6);
  EXPECT_THAT(client.download(data), Each(0));
  launches(client);
  EXPECT_EQ(client.statistics().compiles, 6);
  EXPECT_THAT(client.download(data), Each(22));
}

TEST(Precompile, PassesOnACompilersError) {
  const Client client = Client::open();
  const Kernel ragged{"ragged", [](Array<f32> data) { PlaneMatrix<f32>(MatrixUse::a, 4, 4).store(data, 0, 4); }};
  const Kernel crowded{"crowded", [](std::vector<Val<u64>> /*numbers*/) {}};
  const bool has_planes = client.properties().plane_dim > 1;
  const auto launch = [&](const Client& on) {
    if (has_planes) return ragged.launch(on, {1}, {65}, client.zeros<f32>(256));
    crowded.launch(on, {1}, {1}, std::vector<u64>(200));
  };
  const char* cause = has_planes ? "whole planes" : "bytes of arguments";
  EXPECT_THAT(error_of([&] { client.precompile(launch); }), HasSubstr(cause));
  EXPECT_THAT(error_of([&] { launch(client); }), HasSubstr(cause));
}

}  // namespace
}  // namespace kiln
