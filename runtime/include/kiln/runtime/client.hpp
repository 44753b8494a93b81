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
struct Route;
}  // namespace runtime

// A field that is 0 or empty takes its environment variable, or else the default.
struct ClientOptions {
  // The units in a plane: a power of two that the device offers. KILN_PLANE_DIM.
  u32 plane_dim = 0;
  // The processor that `cpu` compiles for. KILN_CPU_ARCH.
  std::string arch{};
  // "vendor" or "llvm". KILN_GPU_COMPILER.
  std::string gpu_compiler{};
  // `check` throws at a read out of bounds too. KILN_CHECK_READS.
  bool check_reads = false;
  // Takes the lines that a launch printed, in place of standard output.
  std::function<void(std::string_view)> print{};
  // How many run a launch on `cpu`, the caller included. KILN_CPU_THREADS.
  u32 threads = 0;
  // How many compiled kernels stay loaded: 1,024 by default.
  u32 max_kernels = 0;
  // KILN_CACHE=off turns it off too.
  bool disk_cache = true;
  // KILN_CACHE_DIR.
  std::string cache_dir{};
  // The GPU whose properties `interp` and `check` take, such as "sm_90" or "gfx942". KILN_MODELLED_GPU.
  std::string modelled_gpu{};
};

struct ClientStatistics {
  u64 compiles = 0;        // That succeeded.
  u64 disk_hits = 0;       // Kernels that came from the disk cache, with no compile.
  u64 kernels = 0;         // In the memory cache.
  u64 used_bytes = 0;      // By buffers, including dropped ones that pending work has.
  u64 peak_bytes = 0;      // The most that have been used.
  u64 reserved_bytes = 0;  // Taken from the system, used or not, with the scratch of the `cpu` device's threads.
};

// A cheap handle to one device and the kernels compiled for it. Copies share them, and threads may share a client.
class Client {
 public:
  // Opens "name" or "name:index". Each call gives a client with buffers and kernels of its own.
  static Client open(std::string_view device, const ClientOptions& options = {});

  // Opens KILN_DEVICE, or else the fastest device that is present.
  static Client open();

  // A move is a copy, so that no client is ever without a device.
  Client(const Client&) = default;
  Client& operator=(const Client&) = default;
  ~Client() = default;

  [[nodiscard]] const DeviceProperties& properties() const;
  [[nodiscard]] ClientStatistics statistics() const;

  // Its contents are unspecified.
  template <class T>
  [[nodiscard]] Buffer<T> empty(u64 size) const {
    return runtime::typed<T>(runtime::allocate(*this, size, detail::kScalarOf<T>, false));
  }

  template <class T>
  [[nodiscard]] Buffer<T> zeros(u64 size) const {
    return runtime::typed<T>(runtime::allocate(*this, size, detail::kScalarOf<T>, true));
  }

  // Copies a contiguous range.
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

  // A buffer over memory that the device can reach, with no copy. No kernel may write it if T is const. `owner` is let
  // go once neither a handle nor pending work has the buffer.
  template <class T>
  [[nodiscard]] Buffer<std::remove_const_t<T>> borrow(T* address, u64 size,
                                                      std::shared_ptr<const void> owner = {}) const {
    using Element = std::remove_const_t<T>;
    return runtime::typed<Element>(
        runtime::borrow(*this, {address, size, detail::kScalarOf<Element>, std::is_const_v<T>, std::move(owner)}));
  }

  // Waits for the launches that were made before it.
  template <class T>
  [[nodiscard]] std::vector<T> download(const Buffer<T>& buffer) const {
    std::vector<T> elements = support::translating_errors([&] { return std::vector<T>(buffer.size()); });
    download(buffer, elements);
    return elements;
  }

  // The same, into host memory of the buffer's size.
  template <class T>
  void download(const Buffer<T>& buffer, std::type_identity_t<std::span<T>> to) const {
    runtime::download(*this, runtime::untyped(buffer), to.data(), to.size());
  }

  [[nodiscard]] std::vector<bool> download(const Buffer<bool>& buffer) const;

  // Each is in order with launches. A stream goes on using the host's memory until it has been waited for. If that
  // memory is a temporary's, the copy therefore ends before the call does.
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

  // Host memory that a GPU can copy to and from while the host goes on. Its contents are unspecified.
  template <detail::ElementType T>
  [[nodiscard]] std::shared_ptr<T[]> pinned(u64 size) const {  // NOLINT(*-avoid-c-arrays)
    return std::static_pointer_cast<T[]>(                      // NOLINT(*-avoid-c-arrays)
        runtime::allocate_pinned(*this, size, detail::kScalarOf<T>));
  }

  // Waits for the work that was given before it.
  void sync() const;

  // Calls `work`, waits, and gives how long the device took over its launches, by the device's own clock.
  Seconds time(const std::function<void()>& work) const;

  // Compiles, in parallel, the kernels that `launches` launches on the client that it is given. None of them runs.
  void precompile(const std::function<void(const Client&)>& launches) const;

  // Waits, and gives the system back the memory that no buffer uses, and the scratch of kernels.
  void release_memory() const;

 private:
  friend runtime::ClientAccess;

  Client(std::shared_ptr<runtime::ClientState> state, std::shared_ptr<runtime::Route> route)
      : state_(std::move(state)), route_(std::move(route)) {}

  std::shared_ptr<runtime::ClientState> state_;
  std::shared_ptr<runtime::Route> route_;  // Null where work goes to the device itself.
};

}  // namespace kiln
