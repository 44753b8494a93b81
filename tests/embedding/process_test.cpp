// Many processes, `fork`, `kill` and `exit`.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "runtime/cache/disk_cache.hpp"
#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

pid_t start_child(std::string job, int output = STDOUT_FILENO) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("embedding_child");
  std::array<char*, 3> arguments{program.data(), job.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child = 0;
  EXPECT_EQ(posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

using Processes = WithDiskCache;

TEST_F(Processes, SixteenShareAColdCache) {
  std::vector<pid_t> children;
  for (int index = 0; index < 16; ++index) children.push_back(start_child("add"));
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
  const runtime::DiskCache::Contents contents = runtime::DiskCache().contents();
  EXPECT_EQ(contents.kernels, device_name() == "interp" || device_name() == "check" ? 0 : 3);
  EXPECT_EQ(status_of(start_child("add")), 0);
}

TEST_F(Processes, KilledInAWriteLeaveAWholeEntry) {
  const runtime::DiskCache cache;
  for (int round = 0; round < 10; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    const pid_t child = start_child("store", ends[1]);
    close(ends[1]);
    char nothing = 0;
    EXPECT_EQ(read(ends[0], &nothing, 1), 0) << "it closes the pipe after its first entry";
    close(ends[0]);
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    kill(child, SIGKILL);
    EXPECT_EQ(WTERMSIG(status_of(child)), SIGKILL);
    const std::string entry = cache.load(runtime::DiskCache::Kind::kernel, "key").value();
    EXPECT_TRUE(entry == std::string(4 << 20, entry[0]));
    EXPECT_EQ(cache.contents().kernels, 1);
  }
  cache.clear();
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

TEST_F(Processes, ExitWithWorkPending) {
  EXPECT_EQ(status_of(start_child("exit")), 0);
  EXPECT_EQ(status_of(start_child("exit")), 0) << "with a warm cache";
}

TEST_F(Processes, WaitBeforeAnyExitHandlerRuns) {
  EXPECT_EQ(status_of(start_child("late")), 0);
  EXPECT_EQ(status_of(start_child("late elsewhere")), 0);
}

TEST(Exit, WaitsForThreadsThatOpenCompileAndLaunch) {
  EXPECT_EQ(status_of(start_child("busy")), 0);
  EXPECT_EQ(status_of(start_child("busy elsewhere")), 0);
}

TEST(Host, MayJoinACompilingThreadAndCompileInAStaticDestructor) { EXPECT_EQ(status_of(start_child("join")), 0); }

TEST(Host, SurvivesALackOfMemory) { EXPECT_EQ(status_of(start_child("memory")), 0); }

bool works(const Client& client, u32 amount) {
  const Buffer<u32> data = client.zeros<u32>(1 << 14);
  kAddConstant.launch(client, {256}, {64}, data, amount);
  return client.download(data) == std::vector<u32>(1 << 14, amount);
}

TEST(Fork, LeavesTheChildAnErrorAndClientsOfItsOwn) {
  const std::string device = device_name();
  const bool is_host = is_on_host();
  std::optional<Stream> stream(Client::open());
  std::optional<Buffer<u32>> buffer(stream->zeros<u32>(4));
  ASSERT_TRUE(works(*stream, 1));
  // It holds locks, the compiler's among them, at any moment.
  const std::jthread busy([client = stream->client(), is_host](const std::stop_token& stop) {
    for (u32 amount = 1; !stop.stop_requested(); amount += is_host ? 1 : 0) EXPECT_TRUE(works(client, amount));
  });
  for (int round = 0; round < 8; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      const auto says_fork = [](const auto& action) {
        return error_of(action).find("before a fork") != std::string::npos;
      };
      bool is_right = says_fork([&] { works(*stream, 1); }) && says_fork([&] { stream->client().sync(); });
      buffer.reset();
      stream.reset();
      is_right &= is_host ? works(Stream(Client::open(device)), 2) : says_fork([&] { Client::open(device); });
      _exit(is_right ? 0 : 1);
    }
    EXPECT_EQ(status_of(child), 0);
    EXPECT_TRUE(works(*stream, 1));
  }
}

}  // namespace
}  // namespace kiln
