#include "tests/aarch64/emulated_device.hpp"

#include <kiln/targets/cpu.hpp>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <filesystem>
#include <fstream>
#include <map>

#include "runtime/client/client_state.hpp"
#include "runtime/devices/common/host_device.hpp"
#include "tests/aarch64/launch.h"

namespace kiln::runtime {
namespace {

namespace fs = std::filesystem;

pid_t spawn(std::vector<std::string> words, int input = STDIN_FILENO) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  if (input != STDIN_FILENO) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("cannot start " + words[0]);
  return child;
}

// `guest.c`, on a processor that has nothing beyond the first AArch64.
class Guest {
 public:
  Guest() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw Error("cannot make a channel to qemu");
    channel_ = ends[0];
    process_ = spawn({KILN_QEMU, "-cpu", "cortex-a53", "-L", KILN_GUEST_ROOT, KILN_GUEST}, ends[1]);
    close(ends[1]);
  }
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  ~Guest() {
    close(channel_);
    waitpid(process_, nullptr, 0);
  }

  // False if the guest has died.
  [[nodiscard]] bool run(const std::string& library, const std::string& symbol, const std::string& launch) const {
    ::Request request{};
    library.copy(std::data(request.library), sizeof request.library - 1);
    symbol.copy(std::data(request.symbol), sizeof request.symbol - 1);
    launch.copy(std::data(request.launch), sizeof request.launch - 1);
    char answer = 0;
    return send(channel_, &request, sizeof request, MSG_NOSIGNAL) > 0 && read(channel_, &answer, 1) == 1;
  }

 private:
  int channel_ = -1;
  pid_t process_ = 0;
};

class TemporaryFile {
 public:
  TemporaryFile() {
    static std::atomic<u64> made = 0;
    path = fs::temp_directory_path() / fmt::format("kiln-aarch64-{}-{}", getpid(), made++);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path;
};

struct Library final : DeviceKernel {
  TemporaryFile file;
  std::string symbol;
  u64 scratch_bytes = 0;
};

// Memory that one buffer or several overlapping ones cover, and where it lies in the launch's file.
struct Stretch {
  u64 end = 0;
  u64 offset = 0;
};

// By their first addresses. Each keeps its alignment.
std::map<u64, Stretch> lay_out(const Dispatch& dispatch, u64 offset) {
  std::multimap<u64, u64> buffers;
  for (const Slot& slot : dispatch.slots) {
    if (slot.kind != Slot::Kind::buffer) continue;
    const Memory& memory = dispatch.buffers[slot.value];
    buffers.emplace(address_of(memory), address_of(memory) + (memory.size * slot.type.scalar_bytes()));
  }
  std::map<u64, Stretch> stretches;
  for (const auto& [start, end] : buffers) {
    if (stretches.empty() || stretches.rbegin()->second.end < start) stretches[start] = {};
    stretches.rbegin()->second.end = std::max(stretches.rbegin()->second.end, end);
  }
  for (auto& [start, stretch] : stretches) {
    stretch.offset = offset + ((start - offset) % Allocation::kAlignment);
    offset = stretch.offset + stretch.end - start;
  }
  return stretches;
}

class EmulatedDevice final : public HostDevice {
 public:
  explicit EmulatedDevice(CpuCompiler compiler)
      : HostDevice({.name = "aarch64",
                    .description = fmt::format("{}, under qemu", compiler.instruction_set()),
                    .compute_units = 2,
                    .max_buffer_bytes = support::HostMemory::capacity(),
                    .target = codegen::find_target("cpu", {.arch = "aarch64"})}),
        compiler_(std::move(compiler)) {}

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    CompiledKernel<CpuCompiler> compiled = compiler_.compile(function, specialisation);
    if (!compiled.repr) throw Error("the CPU compiler gave no object");
    const TemporaryFile object;
    std::ofstream(object.path) << std::string_view(compiled.repr->bytes.data(), compiled.repr->bytes.size());
    auto library = std::make_shared<Library>();
    library->symbol = compiled.repr->symbol;
    library->scratch_bytes = compiled.repr->scratch_bytes;
    int status = -1;
    waitpid(spawn({KILN_LLD, "-shared", "--threads=1", object.path, "-o", library->file.path}), &status, 0);
    if (status != 0) throw Error("cannot link the kernel");
    return {library, std::move(compiled.source), CpuCompiler::kExtension, ""};
  }

  void launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) override {
    const auto& library = static_cast<const Library&>(*compiled);
    const std::scoped_lock turn(turn_);
    Arguments packed;
    pack(dispatch, packed);
    std::vector<u64> words(packed.span().begin(), packed.span().end());
    const CubeCount count = dispatch.cube_count;
    constexpr u32 kRoom = 16 << 10;  // For private copies of tallies.
    const LaunchHeader header{library.scratch_bytes + kRoom, words.size(), {count.x, count.y, count.z, kRoom}};
    words.resize(2 * words.size());
    const std::map<u64, Stretch> stretches = lay_out(dispatch, sizeof header + (words.size() * sizeof(u64)));
    std::size_t word = 0;
    for (const Slot& slot : dispatch.slots) {
      if (slot.kind == Slot::Kind::buffer) {
        const auto& [start, stretch] = *std::prev(stretches.upper_bound(words[word]));
        words[word] += stretch.offset - start;
        words[header.arguments + word++] = 1;
      }
      ++word;
    }

    const TemporaryFile launch;
    std::fstream file(launch.path, std::ios::in | std::ios::out | std::ios::trunc);
    const auto signed_size = [](u64 bytes) { return static_cast<std::streamsize>(bytes); };
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    file.write(reinterpret_cast<const char*>(words.data()), signed_size(words.size() * sizeof(u64)));
    for (const auto& [start, stretch] : stretches)
      file.seekp(signed_size(stretch.offset)).write(std::bit_cast<char*>(start), signed_size(stretch.end - start));
    file.flush();
    if (!guest_->run(library.file.path, library.symbol, launch.path)) {
      guest_ = std::make_unique<Guest>();
      throw Error(library.symbol + " crashed under qemu");
    }
    for (const auto& [start, stretch] : stretches)
      file.seekg(signed_size(stretch.offset)).read(std::bit_cast<char*>(start), signed_size(stretch.end - start));
    if (!file) throw Error("cannot pass the buffers through " + launch.path);
  }

 private:
  CpuCompiler compiler_;
  std::mutex turn_;
  std::unique_ptr<Guest> guest_ = std::make_unique<Guest>();
};

}  // namespace

Client open_emulated_client() {
  auto device = std::make_shared<EmulatedDevice>(CpuCompiler({.arch = "aarch64"}));
  return ClientAccess::of(std::make_shared<ClientState>(std::move(device), ClientOptions{}));
}

}  // namespace kiln::runtime
