#pragma once

#include <kiln/runtime/buffer.hpp>
#include <kiln/runtime/devices.hpp>
#include <kiln/runtime/host_range.hpp>
#include <kiln/support/error_boundary.hpp>

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kiln {

namespace runtime {
struct ClientAccess;
struct ClientState;
struct Redirect;
}  // namespace runtime

// Options for `Client::open`. A field that is 0 or empty takes its value from the environment variable that its comment
// names, or else has a default.
struct ClientOptions {
  // The number of units in a plane, which must be a power of two that the device offers. KILN_PLANE_DIM.
  u32 plane_dim = 0;
  // The processor that `cpu` compiles for, such as "x86-64-v3". KILN_CPU_ARCH.
  std::string arch{};
  // The compiler that `cuda` and `hip` use: "vendor" or "llvm". KILN_GPU_COMPILER.
  std::string gpu_compiler{};
  // Makes the `check` device report out-of-bounds reads too. KILN_CHECK_READS.
  bool check_reads = false;
  // Receives the text that kernels print, which otherwise goes to standard output.
  std::function<void(std::string_view)> print{};
  // The number of threads that run a launch on `cpu`, including the calling thread. KILN_CPU_THREADS.
  u32 threads = 0;
  // How many compiled kernels stay loaded: 1,024 by default.
  u32 max_kernels = 0;
  // Whether compiled kernels are cached on disk. KILN_CACHE=off also turns that off.
  bool disk_cache = true;
  // The disk cache's folder. KILN_CACHE_DIR.
  std::string cache_dir{};
  // The GPU whose properties `interp` and `check` take, such as "sm_90" or "gfx942". KILN_MODELLED_GPU.
  std::string modelled_gpu{};
};

// Counters of a client's kernels and memory.
struct ClientStatistics {
  u64 compiles = 0;        // Successful compilations.
  u64 disk_hits = 0;       // Kernels that came from the disk cache, with no compile.
  u64 kernels = 0;         // Kernels that are now in the memory cache.
  u64 used_bytes = 0;      // Bytes in buffers, including dropped ones that pending work still uses.
  u64 peak_bytes = 0;      // The highest value of `used_bytes` so far.
  u64 reserved_bytes = 0;  // Bytes taken from the system, used or not, including the `cpu` threads' scratch.
};

// The connection to one device: it allocates buffers, runs launches in order, and caches compiled kernels. A `Client`
// is a cheap handle whose copies share that state, and several threads may use one at the same time.
class Client {
 public:
  // Opens a device by "name" or "name:index", such as "cpu" or "cuda:1". Each call creates a separate client, with its
  // own buffers and kernels.
  static Client open(std::string_view device, const ClientOptions& options = {});

  // Opens the device that KILN_DEVICE names, or else the fastest one that is present.
  static Client open();

  // Moving a client copies it, so that a moved-from client is still usable.
  Client(const Client&) = default;
  Client& operator=(const Client&) = default;
  ~Client() = default;

  [[nodiscard]] const DeviceProperties& properties() const;
  [[nodiscard]] ClientStatistics statistics() const;

  // Allocates a buffer of `size` elements, whose contents are unspecified.
  template <class T>
  [[nodiscard]] Buffer<T> empty(u64 size) const {
    return runtime::typed<T>(runtime::allocate(*this, size, detail::kScalarOf<T>, false));
  }

  // Allocates a buffer of `size` zeros.
  template <class T>
  [[nodiscard]] Buffer<T> zeros(u64 size) const {
    return runtime::typed<T>(runtime::allocate(*this, size, detail::kScalarOf<T>, true));
  }

  // Allocates a buffer, and copies a contiguous host range into it.
  template <class Range>
    requires requires(const Range& range) { std::data(range) + std::size(range); }
  [[nodiscard]] auto upload(const Range& elements) const {
    using T = std::remove_cvref_t<decltype(*std::data(elements))>;
    return runtime::typed<T>(runtime::upload(*this, std::data(elements), std::size(elements), detail::kScalarOf<T>));
  }

  template <class T>
  [[nodiscard]] Buffer<T> upload(std::initializer_list<T> elements) const {
    return upload(std::span<const T>(elements));
  }

  [[nodiscard]] Buffer<bool> upload(const std::vector<bool>& elements) const;

  // Wraps existing memory that the device can reach in a buffer, without copying it. If T is const, no kernel may write
  // to the buffer. kiln releases `owner` once no handle or pending work refers to the buffer.
  template <class T>
  [[nodiscard]] Buffer<std::remove_const_t<T>> borrow(T* address, u64 size,
                                                      std::shared_ptr<const void> owner = {}) const {
    using Element = std::remove_const_t<T>;
    return runtime::typed<Element>(
        runtime::borrow(*this, {address, size, detail::kScalarOf<Element>, std::is_const_v<T>, std::move(owner)}));
  }

  // Waits for the earlier launches, and returns a copy of the buffer's elements.
  template <class T>
  [[nodiscard]] std::vector<T> download(const Buffer<T>& buffer) const {
    std::vector<T> elements = support::translating_errors([&] { return std::vector<T>(buffer.size()); });
    download(buffer, elements);
    return elements;
  }

  // Like the overload above, but fills host memory, which must have the buffer's size.
  template <class T>
  void download(const Buffer<T>& buffer, std::type_identity_t<std::span<T>> to) const {
    runtime::download(*this, runtime::untyped(buffer), to.data(), to.size());
  }

  [[nodiscard]] std::vector<bool> download(const Buffer<bool>& buffer) const;

  // `copy` copies between two buffers, or between a buffer and a host range, of the same size. It takes effect in order
  // with launches. On a stream the copy is asynchronous, so keep the host range alive until you have waited. If the
  // range is a temporary, the call waits for the copy itself.
  template <class T>
  void copy(const Buffer<T>& from, const Buffer<T>& to) const {
    runtime::copy(*this, runtime::untyped(from), runtime::untyped(to));
  }

  template <class T>
  void copy(std::type_identity_t<detail::HostRange<const T>> from, const Buffer<T>& to) const {
    runtime::copy_in(*this, from.elements.data(), from.elements.size(), runtime::untyped(to));
    if (from.is_temporary) runtime::finish_copies(*this);
  }

  template <class T>
  void copy(const Buffer<T>& from, std::type_identity_t<detail::HostRange<T>> to) const {
    runtime::copy_out(*this, runtime::untyped(from), to.elements.data(), to.elements.size());
    if (to.is_temporary) runtime::finish_copies(*this);
  }

  // Allocates pinned host memory, which a GPU can copy to and from without blocking the host. Its contents are
  // unspecified.
  template <detail::ElementType T>
  [[nodiscard]] std::shared_ptr<T[]> pinned(u64 size) const {  // NOLINT(*-avoid-c-arrays)
    return std::static_pointer_cast<T[]>(                      // NOLINT(*-avoid-c-arrays)
        runtime::allocate_pinned(*this, size, detail::kScalarOf<T>));
  }

  // Waits for all the work that has been enqueued so far.
  void sync() const;

  // Calls `work`, waits for the launches that it makes, and returns how long they took by the device's own clock.
  Seconds time(const std::function<void()>& work) const;

  // Fills the kernel cache ahead of time. It calls `launches` with a client on which a launch only compiles its kernel,
  // and runs nothing. The kernels are compiled in parallel.
  void precompile(const std::function<void(const Client&)>& launches) const;

  // Waits for pending work, and then returns to the system the kernels' scratch memory and all that no buffer uses.
  void release_memory() const;

 private:
  friend runtime::ClientAccess;

  Client(std::shared_ptr<runtime::ClientState> state, std::shared_ptr<runtime::Redirect> redirect)
      : state_(std::move(state)), redirect_(std::move(redirect)) {}

  std::shared_ptr<runtime::ClientState> state_;
  std::shared_ptr<runtime::Redirect> redirect_;  // Null where work goes to the device itself.
};

}  // namespace kiln
