#include <sched.h>

#include <map>

#include "support/os/cores.hpp"
#include "tests/embedding/support.hpp"

namespace kiln::runtime {
namespace {

std::optional<u32> cores_with(const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  for (const auto& [path, text] : files) write_text(root.path() / path, text);
  return support::container_cores(root.path());
}

TEST(Cores, FollowTheTightestControlGroup) {
  EXPECT_EQ(cores_with({}), std::nullopt);
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "0::/pods/a:b\n"},
                        {"sys/fs/cgroup/pods/cpu.max", "250000 100000\n"},
                        {"sys/fs/cgroup/pods/a:b/cpu.max", "800000 100000\n"}}),
            3);
  const auto version1 = [](const std::string& quota) {
    return cores_with({{"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/unseen\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(version1("50000\n"), 1);
  EXPECT_EQ(version1("-1\n"), std::nullopt);
}

TEST(Cores, BringTheirCaches) {
  const TemporaryFolder root;
  EXPECT_EQ(support::last_level_bytes(4, root.path()), std::nullopt);
  const std::filesystem::path processors = root.path() / "sys/devices/system/cpu";
  write_text(processors / "online", "0-46,48\n");
  write_text(processors / "cpu0/cache/index3/size", "32768K\n");
  write_text(processors / "cpu0/cache/index3/shared_cpu_list", "0-7,24-31\n");
  EXPECT_EQ(support::last_level_bytes(1, root.path()), 32 << 20);
  EXPECT_EQ(support::last_level_bytes(48, root.path()), 96 << 20);
}

#ifdef KILN_HAS_CPU
TEST(Cores, AreSetOrFollowTheAffinityMask) {
  const auto threads = [](u32 wanted) { return Client::open("cpu", {.threads = wanted}).properties().compute_units; };
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(threads(0), 1);
  setenv("KILN_CPU_THREADS", "3", 1);
  EXPECT_EQ(threads(0), 3);
  EXPECT_EQ(threads(5), 5);
  EXPECT_THAT(error_of([&] { threads(100'000); }), HasSubstr("exceed the limit"));
  setenv("KILN_CPU_THREADS", "many", 1);
  EXPECT_THAT(error_of([&] { threads(0); }), HasSubstr("KILN_CPU_THREADS is \"many\""));
}
#endif

}  // namespace
}  // namespace kiln::runtime
