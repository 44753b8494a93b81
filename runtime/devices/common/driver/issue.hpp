#pragma once

#include "runtime/devices/common/arguments.hpp"
#include "runtime/devices/common/driver/module.hpp"

namespace kiln::runtime::driver {

// Gives commands straight to the driver, for one stream. The GPU must be current.
template <class Gpu>
class Issuer final : public Commands {
 public:
  using Api = typename Gpu::Api;

  explicit Issuer(typename Api::Stream stream) : stream_(stream) {}

  void launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) override {
    const auto& kernel = static_cast<const Kernel<Gpu>&>(*compiled);
    alignas(16) std::array<std::byte, kMaxArgumentBytes> arguments;  // NOLINT(*-member-init)
    pack_arguments(kernel.arguments, dispatch, arguments.data());
    const bool is_all_interior = kernel.interior.add_to(arguments.data(), dispatch.cube_count);
    std::size_t bytes = kernel.arguments.bytes;
    std::array<void*, 5> extra = Api::argument_buffer(arguments.data(), &bytes);
    const CubeCount grid = dispatch.cube_count;
    const CubeDim block = kernel.block.value_or(dispatch.cube_dim);
    Api::get().launch(is_all_interior ? kernel.interior_function : kernel.function, grid.x, grid.y, grid.z, block.x,
                      block.y, block.z, kernel.shared_bytes + dispatch.shared_bytes, stream_, nullptr,
                      bytes == 0 ? nullptr : extra.data());
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    Api::get().copy(Api::address(address_of(to.memory)), Api::address(address_of(from.memory)), from.bytes(), stream_);
  }

  void clear(const AnyBuffer& buffer) override {
    Api::get().fill(Api::address(address_of(buffer.memory)), 0, buffer.bytes(), stream_);
  }

 private:
  typename Api::Stream stream_;
};

// The driver's own graph of the commands, captured from a stream that serves nothing else.
template <class Gpu>
class Graph final : public DeviceGraph {
 public:
  using Api = typename Gpu::Api;

  Graph(std::shared_ptr<Streams<Gpu>> streams, std::vector<Command> all)
      : DeviceGraph(std::move(all)), streams_(std::move(streams)) {
    const typename Gpu::Scope scope(*streams_->gpu());
    Capture capture;
    // While a blocking stream is being captured, no thread may use the default stream.
    Api::get().stream_create(&capture.stream, Api::kNonBlocking);
    Api::get().capture_begin(capture.stream, Api::kCaptureRelaxed);
    try {
      Issuer<Gpu> issuer(capture.stream);
      issue(issuer);
    } catch (...) {
      Api::get().capture_end.quietly(capture.stream, &capture.graph);
      throw;
    }
    Api::get().capture_end(capture.stream, &capture.graph);
    Api::get().graph_instantiate(&handle_, capture.graph, 0);
  }

  ~Graph() override {
    streams_->wait_quietly();
    const typename Gpu::Scope scope(*streams_->gpu());
    Api::get().graph_unload.quietly(handle_);
  }

  // The driver does not guard a graph against two threads.
  void launch(typename Api::Stream stream) const {
    const std::scoped_lock lock(mutex_);
    Api::get().graph_launch(handle_, stream);
  }

 private:
  struct Capture {
    Capture() = default;
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;

    ~Capture() {
      if (graph != nullptr) Api::get().graph_destroy.quietly(graph);
      if (stream != nullptr) Api::get().stream_destroy.quietly(stream);
    }

    typename Api::Stream stream = nullptr;
    typename Api::Graph graph = nullptr;
  };

  std::shared_ptr<Streams<Gpu>> streams_;
  typename Api::LoadedGraph handle_ = nullptr;
  mutable std::mutex mutex_;
};

}  // namespace kiln::runtime::driver
