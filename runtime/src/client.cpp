#include <kiln/runtime/client.hpp>

#include <fmt/core.h>

#include "back_ends.hpp"
#include "client_state.hpp"

namespace kiln {

runtime::ClientState& runtime::state_of(const Client& client) { return *client.state_; }

Client Client::open(std::string_view device, const ClientOptions& options) {
  return Client(std::make_shared<runtime::ClientState>(runtime::open_device(device, options), options.print));
}

Client Client::open() { return Client(std::make_shared<runtime::ClientState>(runtime::open_default_device())); }

const DeviceProperties& Client::properties() const { return state_->device->properties(); }

ClientStatistics Client::statistics() const { return {.compiles = state_->cache.compiles()}; }

void Client::sync() const { state_->after_streams().sync(); }

Seconds Client::time(const std::function<void()>& work) const {
  return state_->after_streams().time([&] {
    work();
    state_->thread_streams.join();
  });
}

Buffer<bool> Client::upload(const std::vector<bool>& elements) const {
  const std::vector<u8> bytes(elements.begin(), elements.end());
  return Buffer<bool>(copy_in(bytes.data(), bytes.size(), 1));
}

std::vector<bool> Client::download(const Buffer<bool>& buffer) const {
  std::vector<u8> bytes(buffer.size());
  copy_out(buffer.memory_, bytes.data(), bytes.size(), 1);
  return {bytes.begin(), bytes.end()};
}

runtime::Memory Client::allocate(u64 size, u64 scalar_bytes, bool zeroed) const {
  const auto refusal = [&](std::string_view why) {
    return Error(fmt::format("cannot allocate {} elements of {} bytes on device \"{}\": {}", size, scalar_bytes,
                             properties().name, why));
  };
  const u64 limit = properties().max_buffer_bytes;
  if (size > limit / scalar_bytes) throw refusal(fmt::format("the limit for a buffer is {} bytes", limit));
  runtime::Memory memory{state_->device->allocate(size * scalar_bytes, zeroed), 0, size};
  if (!memory.allocation) throw refusal("out of memory");
  return memory;
}

runtime::Memory Client::copy_in(const void* from, u64 size, u64 scalar_bytes) const {
  runtime::Memory memory = allocate(size, scalar_bytes, false);
  state_->device->write(memory, {static_cast<const std::byte*>(from), size * scalar_bytes});
  return memory;
}

void Client::copy_out(const runtime::Memory& memory, void* to, u64 size, u64 scalar_bytes) const {
  if (size != memory.size) throw Error(fmt::format("cannot download {} elements into room for {}", memory.size, size));
  if (!memory.allocation) throw Error(fmt::format("cannot download: {}", runtime::kNullBuffer));
  if (!state_->owns(*memory.allocation)) throw Error(fmt::format("cannot download: {}", runtime::kForeignBuffer));
  state_->after_streams().read(memory, {static_cast<std::byte*>(to), memory.size * scalar_bytes});
}

}  // namespace kiln
