#include "runtime/observe/record_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "runtime/cache/dump.hpp"
#include "runtime/client/process.hpp"
#include "runtime/observe/log.hpp"
#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"

namespace kiln::runtime {
namespace {

// Returns true the first time that this process asks about a path. The same kernel can arrive here again, because it is
// compiled for each client, and again after it is evicted from the cache.
bool is_first(const std::string& path) {
  const support::ForkBarrier no_fork;
  static std::mutex mutex;
  static auto& written = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return written.insert(path).second;
}

CubeCount whole_grid(const Dispatch& dispatch, bool takes_pieces) {
  if (!takes_pieces) return dispatch.cube_count;
  const std::span<const Slot> counts = dispatch.slots.last(3);
  return {counts[0].value, counts[1].value, counts[2].value};
}

struct Placed {
  const Memory* memory;
  u64 bytes;
  SavedLaunch::Argument* argument;
};

// Gives each buffer its block and offset, and returns the blocks' sizes.
std::vector<u64> lay_out(std::vector<Placed>& buffers) {
  std::ranges::sort(buffers, {}, [](const Placed& buffer) { return address_of(*buffer.memory); });
  std::vector<u64> sizes;
  u64 start = 0;
  for (const Placed& buffer : buffers) {
    const u64 address = address_of(*buffer.memory);
    if (sizes.empty() || address >= start + sizes.back()) {
      start = address / Allocation::kAlignment * Allocation::kAlignment;
      sizes.push_back(0);
    }
    buffer.argument->block = static_cast<u32>(sizes.size() - 1);
    buffer.argument->offset = address - start;
    sizes.back() = std::max(sizes.back(), address - start + buffer.bytes);
  }
  return sizes;
}

// Returns the file's contents, or an empty string if the launch is too large.
std::string serialise(SavedLaunch& saved, Device& device, std::span<const Placed> buffers, std::span<const u64> sizes) {
  u64 total = 0;
  for (const u64 size : sizes) total += size;
  if (total > SavedLaunch::kMaxBytes) return "";
  std::vector<std::string> blocks;
  for (const u64 size : sizes) blocks.emplace_back(size, '\0');
  for (const auto& [memory, bytes, argument] : buffers) {
    const std::span<char> room = std::span(blocks[argument->block]).subspan(argument->offset, bytes);
    if (bytes != 0) device.read(*memory, std::as_writable_bytes(room));
  }
  saved.blocks.assign(blocks.begin(), blocks.end());
  std::string file = saved.serialise();
  saved.blocks.clear();
  if (file.size() > SavedLaunch::kMaxBytes) file.clear();
  return file;
}

}  // namespace

void record_launch(const std::filesystem::path& folder, Device& device, const ir::Function& function,
                   const Dispatch& dispatch, bool takes_pieces) {
  SavedLaunch saved{.function = {std::shared_ptr<void>(), &function},
                    .device = device.properties().name,
                    .plane_dim = device.properties().plane_dim,
                    .cube_count = whole_grid(dispatch, takes_pieces)};
  // The slots after the parameters' are the runtime's own.
  saved.arguments.resize(saved.parameters().size());
  std::vector<Placed> buffers;
  for (std::size_t index = 0; index < saved.arguments.size(); ++index) {
    const Slot& slot = dispatch.slots[index];
    SavedLaunch::Argument& argument = saved.arguments[index] = {.number = slot.argument, .value = slot.value};
    if (slot.kind != Slot::Kind::buffer) continue;
    const Memory& memory = dispatch.buffers[slot.value];
    argument.value = memory.size;
    buffers.push_back({&memory, memory.size * slot.type.scalar_bytes(), &argument});
  }
  const std::vector<u64> sizes = lay_out(buffers);
  saved.blocks.resize(sizes.size());

  const std::string path =
      (folder / file_stem(function, saved.specialisation())).string().append(SavedLaunch::kExtension);
  if (!is_first(path)) return;
  const std::string file = serialise(saved, device, buffers, sizes);
  if (file.empty()) {
    write_note(fmt::format("KILN_RECORD: kernel {:?} is not recorded: its buffers exceed the limit of {} GiB",
                           function.name, SavedLaunch::kMaxBytes >> 30));
    return;
  }
  try {
    support::write_file(path, file);
  } catch (const Error& error) {
    throw Error(fmt::format("KILN_RECORD: {}", error.what()));
  }
}

}  // namespace kiln::runtime
