#pragma once

#include <kiln/runtime/typed_kernel.hpp>

#include <functional>
#include <tuple>
#include <utility>

namespace kiln {

// The grid, the cube's size and the bytes of dynamic shared memory that a `Launcher` uses.
struct LaunchConfig {
  CubeCount grid;
  CubeDim block;
  u32 shared_bytes = 0;
};

// A handle to a launch that may still be running, which keeps the launch's arguments alive. Destroying the handle
// neither waits for the launch nor cancels it.
template <class... Args>
class PendingLaunch {
 public:
  PendingLaunch(const Event& finished, const Args&... arguments) : finished_(finished), arguments_(arguments...) {}

  void wait() const { finished_.wait(); }
  [[nodiscard]] bool is_done() const { return finished_.is_done(); }

  // Makes all later work on `other` wait for this launch.
  void order_before(const Stream& other) const { other.wait_for(finished_); }

 private:
  Event finished_;
  std::tuple<Args...> arguments_;
};

namespace detail {

// Holds one argument of `with_async`. A host range that is given for a buffer is uploaded, and anything else is passed
// unchanged.
template <class Parameter>
class Loan {
 public:
  Loan(const Client& /*client*/, const Parameter& value) : value_(value) {}
  [[nodiscard]] const Parameter& argument() const { return value_; }
  void give_back(const Client& /*client*/) const {}

 private:
  Parameter value_;
};

template <class T>
class Loan<Buffer<T>> {
 public:
  Loan(const Client& /*client*/, const Buffer<T>& buffer) : buffer_(buffer) {}

  template <class Host>
    requires std::convertible_to<Host&, std::span<const T>>
  Loan(const Client& client, Host&& host)
      : buffer_(client.upload(std::span<const T>(host))) {  // NOLINT(*-missing-std-forward)
    if constexpr (std::convertible_to<Host, std::span<T>>) home_ = host;
  }

  [[nodiscard]] const Buffer<T>& argument() const { return buffer_; }

  void give_back(const Client& client) const {
    if (!home_.empty()) client.download(buffer_, home_);
  }

 private:
  Buffer<T> buffer_;
  std::span<T> home_;
};

}  // namespace detail

// Binds a `TypedKernel` to a stream and a `LaunchConfig`, so that each launch needs only the kernel's arguments.
template <class... Args>
class Launcher {
 public:
  Launcher(const Stream& stream, const TypedKernel<Args...>& kernel, const LaunchConfig& config)
      : stream_(stream), kernel_(kernel), params_{config.grid, config.block, config.shared_bytes, stream} {}

  // Launches the kernel, and waits for it to finish.
  void launch(const Args&... arguments, detail::SourceLine at = {}) const {
    kernel_.entry_.launch_and_wait(stream_, params_, TypedKernel<Args...>::addresses_of(arguments...), at);
  }

  // NOLINTNEXTLINE(*-use-nodiscard): the launch goes on without its handle.
  PendingLaunch<Args...> launch_async(const Args&... arguments, detail::SourceLine at = {}) const {
    kernel_.launch(params_, arguments..., at);
    return {stream_.record(), arguments...};
  }

  // `with_async(arguments…, body)` calls `body` with the device's versions of the arguments, and returns its result.
  // Where the kernel takes a buffer, the caller may pass a contiguous host range, and `body` gets an uploaded copy.
  // Afterwards, even if `body` throws, this waits for the stream and copies each mutable range back to the host.
  template <class... Given>
  auto with_async(Given&&... given) const {
    static_assert(sizeof...(Given) == sizeof...(Args) + 1,
                  "kiln: with_async takes the kernel's arguments, then a function");
    return lend(std::forward_as_tuple(std::forward<Given>(given)...), std::index_sequence_for<Args...>{});
  }

 private:
  template <class... Given, std::size_t... kIndex>
  auto lend(std::tuple<Given...> given, std::index_sequence<kIndex...> /*indices*/) const {
    [[maybe_unused]] const Client client = stream_.client();
    [[maybe_unused]] const std::tuple<detail::Loan<Args>...> loans{detail::Loan<Args>(
        client, std::forward<std::tuple_element_t<kIndex, std::tuple<Given...>>>(std::get<kIndex>(given)))...};
    const auto give_back = [&] {
      stream_.sync();
      (std::get<kIndex>(loans).give_back(stream_), ...);
    };
    const auto run = [&] {
      try {
        return std::invoke(std::get<sizeof...(Args)>(given), std::get<kIndex>(loans).argument()...);
      } catch (...) {
        give_back();
        throw;
      }
    };
    if constexpr (std::is_void_v<decltype(run())>) {
      run();
      give_back();
    } else {
      auto result = run();
      give_back();
      return result;
    }
  }

  Stream stream_;
  TypedKernel<Args...> kernel_;
  LaunchParams params_;
};

}  // namespace kiln
