#include "tests/stand_in/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tests/stand_in/image.hpp"
#include "tests/support/allocations.hpp"

namespace stand_in {
namespace {

thread_local std::array<char, 256> detail;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

void break_rule(const std::string& rule, Status status) {
  fmt::print(stderr, "A driver's rule is broken: {}\n", rule);
  throw Failure{status, rule};
}

std::string Gpu::arch() {
  const char* chosen = std::getenv("STAND_IN_ARCH");
  return chosen != nullptr ? chosen : "sm_80";
}

int Gpu::multiprocessors() {
  const char* chosen = std::getenv("STAND_IN_MULTIPROCESSORS");
  return chosen != nullptr ? std::stoi(chosen) : 1;
}

template <class T>
void* Gpu::add(Handles<T>& handles, std::shared_ptr<T> object) {
  return handles.emplace(object.get(), object).first->first;
}

template <class T>
const std::shared_ptr<T>& Gpu::find(const Handles<T>& handles, void* handle) {
  if (!handles.contains(handle)) break_rule("the handle is gone, or is of another context");
  return handles.at(handle);
}

void Gpu::check_health() const {
  if (!fault_.empty()) throw Failure{Status::launch_failed, fault_};
}

std::size_t Gpu::free_bytes() const {
  std::size_t used = 0;
  for (const auto& [start, memory] : memory_) used += memory.kind == MemoryKind::pinned ? 0 : memory.size;
  return kMemoryBytes - used;
}

std::optional<MemoryKind> Gpu::kind_at(const void* address) const {
  const Memory* memory = memory_at(address, 1);
  return memory == nullptr ? std::nullopt : std::optional(memory->kind);
}

void* Gpu::allocate(std::size_t bytes, MemoryKind kind) {
  if (bytes == 0) break_rule("an allocation has no size");
  if (kind != MemoryKind::pinned && bytes > free_bytes()) throw Failure{Status::out_of_memory, "out of memory"};
  const std::shared_ptr<char> start(static_cast<char*>(std::aligned_alloc(256, (bytes + 255) / 256 * 256)),
                                    std::free);  // NOLINT(*-no-malloc)
  std::memset(start.get(), 0xa5, std::min<std::size_t>(bytes, 4 << 20));
  memory_[start.get()] = {start, bytes, kind};
  return start.get();
}

void Gpu::free(void* start, bool pinned) {
  const auto found = memory_.find(static_cast<const char*>(start));
  if (found == memory_.end() || (found->second.kind == MemoryKind::pinned) != pinned)
    break_rule("this memory was not allocated in this way, in this context");
  if (found->second.bytes.use_count() > 1) break_rule("memory is freed that pending work uses");
  memory_.erase(found);
}

const Gpu::Memory* Gpu::memory_at(const void* address, std::size_t bytes) const {
  const auto* start = static_cast<const char*>(address);
  auto found = memory_.upper_bound(start);
  if (found == memory_.begin()) return nullptr;
  --found;
  return static_cast<std::size_t>(start - found->first) + bytes <= found->second.size ? &found->second : nullptr;
}

std::shared_ptr<char> Gpu::hold(const void* address, std::size_t bytes, bool pinned) const {
  const Memory* memory = memory_at(address, bytes);
  if (memory == nullptr && !pinned) break_rule("a range is outside device memory");
  return memory == nullptr ? nullptr : memory->bytes;
}

// A copy waits unless the host's memory is pinned.
void Gpu::copy(void* to, const void* from, std::size_t bytes, bool to_device, void* stream) {
  const auto held = std::pair(hold(to, bytes, !to_device), hold(from, bytes, to_device));
  enqueue(stream, [to, from, bytes, held] { std::memcpy(to, from, bytes); });
  if (!held.first || !held.second) sync_stream(stream);
}

void Gpu::copy_within(void* to, const void* from, std::size_t bytes, void* stream) {
  enqueue(stream,
          [=, held = std::pair(hold(to, bytes, false), hold(from, bytes, false))] { std::memcpy(to, from, bytes); });
}

void* Gpu::reach(void* address) const {
  if (memory_at(address, 1) == nullptr) throw Failure{Status::invalid_value, "the driver does not know the pointer"};
  return address;
}

void Gpu::fill(void* to, unsigned char value, std::size_t bytes, void* stream) {
  enqueue(stream, [=, held = hold(to, bytes, false)] { std::memset(to, value, bytes); });
}

void Gpu::enqueue(void* stream, std::function<void()> run) {
  check_health();
  if (std::optional<Graph>& captured = stream_of(stream)->captured) {
    captured->push_back(std::move(run));
  } else {
    stream_of(stream)->push_back({++tasks_, std::move(run)});
  }
}

// The default stream is ordered with every blocking one.
void Gpu::drain(Stream& stream, std::uint64_t last) {
  while (!stream.empty() && stream.front().number <= last) {
    const Task task = std::move(stream.front());
    stream.pop_front();
    if (&stream == default_stream_.get()) {
      for (const auto& [handle, other] : streams_) {
        if (other->is_blocking) drain(*other, task.number);
      }
    } else if (stream.is_blocking) {
      drain(*default_stream_, task.number);
    }
    if (fault_.empty()) task.run();
  }
}

void* Gpu::create_stream(unsigned flags) {
  const auto stream = std::make_shared<Stream>();
  stream->is_blocking = flags == 0;
  return add(streams_, stream);
}

// Its work goes on for whoever waits for an event of it.
void Gpu::destroy_stream(void* stream) { streams_.erase(find(streams_, stream).get()); }

void Gpu::begin_capture(void* stream) {
  if (stream_of(stream)->is_blocking) break_rule("a blocking stream is captured, which stops the default stream");
  stream_of(stream)->captured.emplace();
}

void* Gpu::end_capture(void* stream) {
  return add(graphs_, std::make_shared<Graph>(std::exchange(stream_of(stream)->captured, {}).value()));
}

void* Gpu::instantiate(void* graph) { return add(graphs_, std::make_shared<Graph>(*find(graphs_, graph))); }
void Gpu::destroy_graph(void* graph) { graphs_.erase(find(graphs_, graph).get()); }

void Gpu::launch_graph(void* graph, void* stream) {
  for (const std::function<void()>& run : *find(graphs_, graph)) enqueue(stream, run);
}

void Gpu::sync_stream(void* stream) {
  stream_of(stream)->push_back({++tasks_, [] {}});
  drain(*stream_of(stream), tasks_);
  check_health();
}

void Gpu::wait_for(void* stream, void* event) {
  enqueue(stream, [this, point = *find(events_, event)] {
    if (point.stream) drain(*point.stream, point.number);
  });
}

void* Gpu::create_event(unsigned flags) {
  return add(events_, std::make_shared<Event>(Event{.keeps_time = (flags & 2) == 0}));
}

void Gpu::destroy_event(void* event) { events_.erase(find(events_, event).get()); }

void Gpu::record(void* event, void* stream) {
  enqueue(stream, [] {});
  find(events_, event)->stream = stream_of(stream);
  find(events_, event)->number = tasks_;
}

void Gpu::sync_event(void* event) {
  const Event& point = *find(events_, event);
  if (point.stream) drain(*point.stream, point.number);
  check_health();
}

// Each query lets one task run.
void Gpu::query(void* event) {
  check_health();
  const Event& point = *find(events_, event);
  if (!point.stream || point.stream->empty() || point.stream->front().number > point.number) return;
  drain(*point.stream, point.stream->front().number);
  throw Failure{Status::not_ready, "not ready"};
}

float Gpu::milliseconds(void* start, void* stop) {
  for (void* event : {start, stop}) {
    if (!find(events_, event)->keeps_time || !find(events_, event)->stream) break_rule("the event has no time");
    query(event);
  }
  return static_cast<float>(find(events_, stop)->number - find(events_, start)->number);
}

void* Gpu::load(const void* image) {
  const std::optional<Image> found = unwrap(static_cast<const char*>(image));
  if (!found) throw Failure{Status::invalid_ptx, "the stand-in runs only what it has compiled"};
  const bool fits =
      found->is_ptx ? std::stoi(found->arch.substr(3)) <= std::stoi(arch().substr(3)) : found->arch == arch();
  if (!fits) throw Failure{Status::no_binary_for_gpu, "the image is for " + found->arch};
  return add(modules_, std::make_shared<Program>(found->object));
}

void Gpu::unload(void* module) {
  if (find(modules_, module).use_count() > 1) break_rule("a module is unloaded while its kernel is pending");
  modules_.erase(module);
}

void* Gpu::function(void* module, const char* name) {
  const Kernel* kernel = find(modules_, module)->kernel(name);
  if (kernel == nullptr) throw Failure{Status::not_found, "named symbol not found"};
  return add(functions_, std::make_shared<Function>(
                             Function{find(modules_, module), kernel, is_amd() ? max_shared_bytes() : 48 << 10}));
}

const Kernel& Gpu::kernel(void* function) {
  if (find(functions_, function)->program.expired()) break_rule("the function's module is gone");
  return *find(functions_, function)->kernel;
}

void Gpu::allow_shared(void* function, unsigned bytes) {
  if (bytes > max_shared_bytes()) break_rule("more shared memory is asked for than there is");
  find(functions_, function)->max_shared_bytes = bytes;
}

void Gpu::launch(void* function, Dim3 grid, Dim3 block, unsigned shared_bytes, void* stream, void** extra) {
  const Kernel& entry = kernel(function);
  const std::uint64_t most_along_x = is_amd() ? UINT32_MAX / std::max(block.x, 1U) : INT32_MAX;
  const bool grid_fits = grid.x - 1 < most_along_x && grid.y - 1 < kMaxCubes && grid.z - 1 < kMaxCubes;
  const bool block_fits = (std::uint64_t{block.x} * block.y * block.z) - 1 < 1024 && (is_amd() || block.z <= 64);
  if (!grid_fits || !block_fits || shared_bytes > find(functions_, function)->max_shared_bytes)
    break_rule("the grid, the block or the shared memory is out of range");

  const std::size_t bytes = entry.count == 0 ? 0 : entry.offsets[entry.count - 1] + entry.sizes[entry.count - 1];
  if (bytes != (extra == nullptr ? 0 : *static_cast<std::size_t*>(extra[3])))
    break_rule("the arguments' size is not the kernel's");
  Launch launch{nullptr,
                &entry,
                grid,
                block,
                plane_dim(),
                shared_bytes,
                bytes == 0 ? "" : std::string(static_cast<const char*>(extra[1]), bytes)};
  std::vector<std::shared_ptr<char>> held;
  for (unsigned index = 0; index < entry.count; ++index) {
    void* pointer = nullptr;
    if (entry.sizes[index] == sizeof pointer)
      std::memcpy(static_cast<void*>(&pointer), &launch.arguments[entry.offsets[index]], sizeof pointer);
    if (const Memory* memory = memory_at(pointer, 1)) held.push_back(memory->bytes);
  }
  const std::shared_ptr<Program> program = find(functions_, function)->program.lock();
  launch.program = program.get();
  enqueue(stream, [this, launch, program, held] {
    fault_ = run_grid(launch);
    if (!fault_.empty() && on_fault) on_fault();
  });
}

void Gpu::reset() {
  const Gpu before = std::exchange(*this, {});
  before.check_is_unused();
}

void Gpu::check_is_unused() const {
  const bool is_clean = memory_.empty() && streams_.empty() && events_.empty() && modules_.empty() && graphs_.empty();
  if (!is_clean) break_rule("a context is released while it has memory, streams, events, modules or graphs");
}

Gpu& gpu_at(int index) {
  static auto& gpus = *new std::array<Gpu, kGpus>;  // Never destroyed, since a static client may outlive them.
  return gpus.at(index);
}

int call_erased(int index, const std::function<void(Gpu&)>& action) {
  const kiln::testing::Uncounted not_kilns;
  static auto& mutex = *new std::mutex;  // Never destroyed, since a static client may outlive it.
  const std::scoped_lock lock(mutex);
  try {
    if (index < 0 || index >= kGpus) break_rule("there is no current context", Status::invalid_context);
    action(gpu_at(index));
    return 0;
  } catch (const Failure& failure) {
    *fmt::format_to_n(detail.data(), detail.size() - 1, "{}", failure.detail).out = 0;
    return static_cast<int>(failure.status);
  }
}

const char* name_of(int status) {
  static const std::map<int, const char*> names{
      {1, "INVALID_VALUE"}, {2, "OUT_OF_MEMORY"}, {201, "INVALID_CONTEXT"}, {209, "NO_BINARY_FOR_GPU"},
      {218, "INVALID_PTX"}, {500, "NOT_FOUND"},   {600, "NOT_READY"},       {719, "LAUNCH_FAILED"}};
  return names.at(status);
}

const char* last_detail() { return detail.data(); }

}  // namespace stand_in
