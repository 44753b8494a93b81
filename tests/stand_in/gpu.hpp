#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tests/stand_in/grid.hpp"

namespace stand_in {

// CUDA and HIP give these the same numbers.
enum class Status : std::uint16_t {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  not_found = 500,
  not_ready = 600,
  launch_failed = 719,
};

struct Failure {
  Status status;
  std::string detail;
};

// Also prints a line that fails the test, since a destructor would keep the result to itself.
[[noreturn]] void break_rule(const std::string& rule, Status status = Status::invalid_value);

// Pinned and managed memory are within reach of the host too. Fine-grained memory is on the GPU.
enum class MemoryKind : std::uint8_t { device, pinned, managed, fine_grained };

// One pretended GPU. Work runs as late as the rules allow, so that a missing wait gives a wrong result. Functions throw
// a `Failure`.
class Gpu {
 public:
  static constexpr std::size_t kMemoryBytes = std::size_t{1} << 30;
  static constexpr unsigned kMaxCubes = 65535;  // Along y and z.

  // From STAND_IN_ARCH.
  static std::string arch();
  static bool is_amd() { return arch().starts_with("gfx"); }
  static unsigned plane_dim() { return arch().starts_with("gfx9") ? 64 : 32; }
  static unsigned max_shared_bytes() { return is_amd() ? 64 << 10 : 163 << 10; }

  // From STAND_IN_MULTIPROCESSORS, or 1.
  static int multiprocessors();

  void* allocate(std::size_t bytes, MemoryKind kind);
  void free(void* start, bool pinned);
  [[nodiscard]] std::size_t free_bytes() const;
  [[nodiscard]] std::optional<MemoryKind> kind_at(const void* address) const;
  void copy(void* to, const void* from, std::size_t bytes, bool to_device, void* stream);
  void copy_within(void* to, const void* from, std::size_t bytes, void* stream);
  void* reach(void* address) const;
  void fill(void* to, unsigned char value, std::size_t bytes, void* stream);

  void* create_stream(unsigned flags);
  void destroy_stream(void* stream);
  void sync_stream(void* stream);
  void wait_for(void* stream, void* event);

  void begin_capture(void* stream);
  void* end_capture(void* stream);
  void* instantiate(void* graph);
  void destroy_graph(void* graph);
  void launch_graph(void* graph, void* stream);

  void* create_event(unsigned flags);
  void destroy_event(void* event);
  void record(void* event, void* stream);
  void sync_event(void* event);
  void query(void* event);
  float milliseconds(void* start, void* stop);

  void* load(const void* image);
  void unload(void* module);
  void* function(void* module, const char* name);
  const Kernel& kernel(void* function);
  void allow_shared(void* function, unsigned bytes);
  void launch(void* function, Dim3 grid, Dim3 block, unsigned shared_bytes, void* stream, void** extra);

  // When the last user of its context has gone, and when all but the one that keeps it have.
  void reset();
  void check_is_unused() const;

  // It is called when a kernel faults.
  std::function<void()> on_fault;

 private:
  struct Task {
    std::uint64_t number;
    std::function<void()> run;
  };
  using Graph = std::vector<std::function<void()>>;

  struct Stream : std::deque<Task> {
    bool is_blocking = true;  // Ordered with the default stream.
    std::optional<Graph> captured;
  };

  struct Event {
    bool keeps_time;
    std::shared_ptr<Stream> stream{};
    std::uint64_t number = 0;
  };

  struct Memory {
    std::shared_ptr<char> bytes;  // Pending work holds it too.
    std::size_t size;
    MemoryKind kind;
  };

  struct Function {
    std::weak_ptr<Program> program;
    const Kernel* kernel;
    unsigned max_shared_bytes;
  };

  template <class T>
  using Handles = std::map<void*, std::shared_ptr<T>>;

  template <class T>
  static void* add(Handles<T>& handles, std::shared_ptr<T> object);
  template <class T>
  static const std::shared_ptr<T>& find(const Handles<T>& handles, void* handle);

  std::shared_ptr<Stream> stream_of(void* handle) {
    return handle == nullptr ? default_stream_ : find(streams_, handle);
  }
  [[nodiscard]] const Memory* memory_at(const void* address, std::size_t bytes) const;
  std::shared_ptr<char> hold(const void* address, std::size_t bytes, bool pinned) const;
  void enqueue(void* stream, std::function<void()> run);
  void drain(Stream& stream, std::uint64_t last);
  void check_health() const;

  std::map<const char*, Memory> memory_;
  std::shared_ptr<Stream> default_stream_ = std::make_shared<Stream>();
  Handles<Stream> streams_;
  Handles<Graph> graphs_;
  Handles<Event> events_;
  Handles<Program> modules_;
  Handles<Function> functions_;
  std::uint64_t tasks_ = 0;
  std::string fault_;
};

inline constexpr int kGpus = 2;

// Runs `action` on a GPU, one call at a time. A negative index stands for no current context.
int call_erased(int index, const std::function<void(Gpu&)>& action);

template <class Action>
int call(int index, const Action& action) {
  return call_erased(index, std::cref(action));
}

// Only for use within a call.
Gpu& gpu_at(int index);

const char* name_of(int status);
const char* last_detail();

}  // namespace stand_in
