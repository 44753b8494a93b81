#include <kiln/runtime/client.hpp>

#include <cstdio>

#include "back_ends.hpp"
#include "route.hpp"
#include "settings.hpp"

namespace kiln {
namespace runtime {
namespace {

constexpr u32 kDefaultMaxKernels = 1024;

void print_to_standard_output(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

u32 next_client_number() {
  static std::atomic<u32> last{0};
  return ++last;
}

std::shared_ptr<ClientState> start(std::shared_ptr<Device> device, const ClientOptions& options) {
  auto state = std::make_shared<ClientState>(std::move(device), options);
  finish_at_exit(state, "opened");
  return for_this_process(std::move(state));
}

}  // namespace

ClientState::ClientState(std::shared_ptr<Device> opened, const ClientOptions& options)
    : device(std::move(opened)),
      number(next_client_number()),
      is_logged(is_set("KILN_LOG")),
      watched(watcher ? std::make_unique<WatchedCommands>(*watcher, StreamId::own) : nullptr),
      print(options.print ? options.print : print_to_standard_output),
      cache(options.max_kernels != 0 ? options.max_kernels : kDefaultMaxKernels),
      disk(options.cache_dir, options.disk_cache) {}

void ClientState::finish() noexcept {
  try {
    after_streams().sync();
    device->return_loans();
    outcomes.settle(StreamId::own);
  } catch (...) {  // NOLINT(*-empty-catch)
  }
}

void refuse_inherited_client() {
  throw Error("this client was opened before a fork, and only the parent can use it; open another in the child");
}

}  // namespace runtime

using runtime::Destination;

Client Client::open(std::string_view device, const ClientOptions& options) {
  return {runtime::start(runtime::open_device(device, options), options), nullptr};
}

Client Client::open() { return {runtime::start(runtime::open_default_device(), {}), nullptr}; }

const DeviceProperties& Client::properties() const { return state_->device->properties(); }

ClientStatistics Client::statistics() const {
  const runtime::ClientState& state = runtime::state_of(*this);
  const runtime::MemoryPool::Usage memory = state.device->memory_usage();
  return {.compiles = state.compiles,
          .disk_hits = state.disk_hits,
          .kernels = state.cache.size(),
          .used_bytes = memory.used,
          .peak_bytes = memory.peak,
          .reserved_bytes = memory.reserved};
}

void Client::sync() const { Destination(*this).wait(); }

Seconds Client::time(const std::function<void()>& work) const {
  const Destination to(*this);
  to.refuse_recording("take a time");
  // The device may wait both before the work and after it.
  runtime::TracedWait traced(to.state(), to.id());
  const Seconds taken = to.blaming([&] {
    return to.state().after_streams().time([&] {
      traced.end();
      work();
      traced = {to.state(), to.id()};
      to.state().thread_streams.join();
    });
  });
  traced.end();
  to.wait();
  return taken;
}

void Client::precompile(const std::function<void(const Client&)>& launches) const {
  runtime::record(*this, runtime::Recording::Purpose::compile, launches);
}

void Client::release_memory() const {
  runtime::base_of(*this).sync();
  state_->device->release_memory();
}

Buffer<bool> Client::upload(const std::vector<bool>& elements) const {
  const std::vector<u8> bytes(elements.begin(), elements.end());
  return runtime::typed<bool>(runtime::upload(*this, bytes.data(), bytes.size(), ir::Scalar::boolean));
}

std::vector<bool> Client::download(const Buffer<bool>& buffer) const {
  std::vector<u8> bytes(buffer.size());
  runtime::download(*this, runtime::untyped(buffer), bytes.data(), bytes.size());
  return {bytes.begin(), bytes.end()};
}

}  // namespace kiln
