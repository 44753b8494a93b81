#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/runtime/buffer.hpp>
#include <kiln/runtime/devices.hpp>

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
struct ClientState;
ClientState& state_of(const Client& client);
}  // namespace runtime

struct ClientOptions {
  u32 plane_dim = 0;   // 4, 8, 16 or 32. 0 takes KILN_PLANE_DIM, or else the device's own.
  std::string arch{};  // The processor that `cpu` compiles for. Empty takes KILN_CPU_ARCH, or else this machine's.
  std::string
      gpu_compiler{};        // "vendor" or "llvm". Empty takes KILN_GPU_COMPILER, or else the vendor's if it can serve.
  bool check_reads = false;  // `check` throws at a read out of bounds too. KILN_CHECK_READS=1 also sets it.
  std::function<void(std::string_view)> print{};  // Takes the lines that a launch printed. Empty for standard output.
};

struct ClientStatistics {
  u64 compiles = 0;  // That succeeded.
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
    return Buffer<T>(allocate(size, sizeof(T), false));
  }

  template <class T>
  [[nodiscard]] Buffer<T> zeros(u64 size) const {
    return Buffer<T>(allocate(size, sizeof(T), true));
  }

  // Copies a contiguous range.
  template <class Range>
    requires requires(const Range& range) { std::data(range) + std::size(range); }
  [[nodiscard]] auto upload(const Range& elements) const {
    using T = std::remove_cvref_t<decltype(*std::data(elements))>;
    return Buffer<T>(copy_in(std::data(elements), std::size(elements), sizeof(T)));
  }

  template <class T>
  [[nodiscard]] Buffer<T> upload(std::initializer_list<T> elements) const {
    return Buffer<T>(copy_in(elements.begin(), elements.size(), sizeof(T)));
  }

  [[nodiscard]] Buffer<bool> upload(const std::vector<bool>& elements) const;

  // Waits for the launches that were made before it.
  template <class T>
  [[nodiscard]] std::vector<T> download(const Buffer<T>& buffer) const {
    std::vector<T> elements(buffer.size());
    download(buffer, elements);
    return elements;
  }

  // The same, into host memory of the buffer's size.
  template <class T>
  void download(const Buffer<T>& buffer, std::type_identity_t<std::span<T>> to) const {
    copy_out(buffer.memory_, to.data(), to.size(), sizeof(T));
  }

  [[nodiscard]] std::vector<bool> download(const Buffer<bool>& buffer) const;

  // Waits for the launches that were made before it.
  void sync() const;

  // Calls `work`, waits, and gives how long the device took over its launches, by the device's own clock.
  Seconds time(const std::function<void()>& work) const;

 private:
  friend runtime::ClientState& runtime::state_of(const Client& client);

  explicit Client(std::shared_ptr<runtime::ClientState> state) : state_(std::move(state)) {}

  [[nodiscard]] runtime::Memory allocate(u64 size, u64 scalar_bytes, bool zeroed) const;
  [[nodiscard]] runtime::Memory copy_in(const void* from, u64 size, u64 scalar_bytes) const;
  void copy_out(const runtime::Memory& memory, void* to, u64 size, u64 scalar_bytes) const;

  std::shared_ptr<runtime::ClientState> state_;
};

}  // namespace kiln
