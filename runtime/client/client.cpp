#include <kiln/runtime/client.hpp>

#include <fmt/format.h>

#include <cstdio>

#include "runtime/client/destination.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/observe/log.hpp"
#include "support/environment.hpp"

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

// `open()` gives the device.
template <class Open>
std::shared_ptr<ClientState> start(const ClientOptions& options, const Open& open) {
  return support::isolated(0, [&] {
    // KILN_TRACE registers an exit handler, which must run after the wait for the client's work.
    const support::ExitGuard no_exit(support::ExitGuard::Statics::created);
    const auto close = [](ClientState* state) {
      const support::ExitGuard no_exit_while_closing;
      state->finish();  // It may call the user's `print`.
      const support::DefaultFloatMode mode;
      delete state;
    };
    std::shared_ptr<ClientState> state(new ClientState(open(), options), close);
    finish_at_exit(state);
    return for_this_process(std::move(state));
  });
}

Seconds time_on_device(const Destination& to, const std::function<void()>& work) {
  // The device may wait both before the work and after it.
  TracedWait traced(to.state(), to.id());
  // The user's work runs within the driver's call, but in the user's own mode, and `exit` must not wait for it.
  std::optional<support::ExitGuard> no_exit(std::in_place);
  support::DefaultFloatMode mode;
  const auto timed = [&] {
    traced.end();
    no_exit.reset();
    mode.suspended([&] { support::calling_user(work); });
    no_exit.emplace();
    traced = {to.state(), to.id()};
    to.state().thread_streams.join();
  };
  Seconds taken{};
  const auto take = [&] { taken = to.blaming([&] { return to.state().after_streams().time(std::cref(timed)); }); };
  to.state().is_asynchronous ? support::Stack::run_on_large(support::kOnAnyLargeStack, take) : take();
  traced.end();
  return taken;
}

void write_lost_failure(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const std::exception& error) {
  write_note(fmt::format("work failed, and nobody waited for it: {}", error.what()));
}

}  // namespace

ClientState::ClientState(std::shared_ptr<Device> opened, const ClientOptions& options)
    : device(std::move(opened)),
      number(next_client_number()),
      is_logged(support::is_set("KILN_LOG")),
      watched(watcher ? std::make_unique<WatchedCommands>(*watcher, StreamId::own) : nullptr),
      print(options.print ? options.print : print_to_standard_output),
      cache(options.max_kernels != 0 ? options.max_kernels : kDefaultMaxKernels),
      disk(options.cache_dir, options.disk_cache) {
  abort_warning = device->before_abort([this] {
    const std::string names = suspects.describe();
    if (names.empty()) return;
    write_note(fmt::format("a GPU has faulted, and its driver will end the process; on device \"{}:{}\", {}",
                           device->properties().name, device->properties().index, names));
  });
}

void ClientState::finish() noexcept {
  try {
    call_driver(*device, [&] { after_streams().sync(); });
    device->return_loans();
    outcomes.deliver(nullptr);
  } catch (...) {  // NOLINT(*-empty-catch): the device has failed, and every call since has said so.
  }
  try {
    while (const std::exception_ptr failure = outcomes.take_for_client()) write_lost_failure(failure);
  } catch (...) {  // NOLINT(*-empty-catch)
  }
}

void refuse_inherited_client() {
  throw Error("this client was opened before a fork, and only the parent can use it; open another in the child");
}

}  // namespace runtime

using runtime::Destination;

Client Client::open(std::string_view device, const ClientOptions& options) {
  return {runtime::start(options, [&] { return runtime::open_device(device, options); }), nullptr};
}

Client Client::open() { return {runtime::start({}, runtime::open_default_device), nullptr}; }

const DeviceProperties& Client::properties() const { return state_->device->properties(); }

ClientStatistics Client::statistics() const {
  const Destination on(*this);
  const runtime::ClientState& state = on.state();
  const runtime::MemoryPool::Usage memory = on.call([&] { return on.device().memory_usage(); });
  return {.compiles = state.compiles,
          .disk_hits = state.disk_hits,
          .kernels = state.cache.size(),
          .used_bytes = memory.used,
          .peak_bytes = memory.peak,
          .reserved_bytes = memory.reserved};
}

void Client::sync() const {
  support::translating_errors([&] { Destination(*this).wait(); });
}

Seconds Client::time(const std::function<void()>& work) const {
  return support::translating_errors([&] {
    const Destination to(*this);
    to.refuse_recording("take a time");
    const Seconds taken = runtime::time_on_device(to, work);
    to.wait();
    return taken;
  });
}

void Client::precompile(const std::function<void(const Client&)>& launches) const {
  support::translating_errors([&] { runtime::record(*this, runtime::CommandList::Purpose::compile, launches); });
}

void Client::release_memory() const {
  runtime::base_of(*this).sync();
  support::translating_errors([&] { Destination(*this).call([&] { state_->device->release_memory(); }); });
}

Buffer<bool> Client::upload(const std::vector<bool>& elements) const {
  return support::translating_errors([&] {
    const std::vector<u8> bytes(elements.begin(), elements.end());
    return runtime::typed<bool>(runtime::upload(*this, bytes.data(), bytes.size(), ir::Scalar::boolean));
  });
}

std::vector<bool> Client::download(const Buffer<bool>& buffer) const {
  return support::translating_errors([&]() -> std::vector<bool> {
    std::vector<u8> bytes(buffer.size());
    runtime::download(*this, runtime::untyped(buffer), bytes.data(), bytes.size());
    return {bytes.begin(), bytes.end()};
  });
}

}  // namespace kiln
