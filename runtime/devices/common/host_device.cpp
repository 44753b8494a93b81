#include "runtime/devices/common/host_device.hpp"

#include <algorithm>
#include <bit>

#include "runtime/streams/thread_stream.hpp"

namespace kiln::runtime {
namespace {

static_assert(support::HostMemory::kAlignment % Allocation::kAlignment == 0);

constexpr u64 kMaxIdleBytes = u64{1} << 30;

struct Block final : MemoryPool::Block {
  explicit Block(u64 bytes) : memory(bytes, true) {}

  support::HostMemory memory;
};

std::unique_ptr<Block> allocate_block(u64 bytes) {
  auto block = std::make_unique<Block>(bytes);
  return block->memory.data() == nullptr ? nullptr : std::move(block);
}

// Neighbours whose sizes are powers of two would otherwise meet in the same cache sets, as `HostMemory` explains.
u64 staggered(u64 bytes) {
  constexpr u64 kPage = 4096;
  if (bytes < kPage) return bytes;
  return bytes + MemoryPool::kAlignment + (bytes < 16 * kPage ? 0 : kPage);
}

std::byte* bytes_of(const Memory& memory) { return std::bit_cast<std::byte*>(address_of(memory)); }

}  // namespace

struct HostDevice::Storage final : Allocation {
  Storage(HostDevice& device, MemoryPool::Piece own)
      : Allocation(device.shared_from_this(),
                   std::bit_cast<u64>(static_cast<const Block&>(*own.block).memory.data()) + own.offset),
        owner(&device),
        piece(own) {}

  ~Storage() override {
    const std::scoped_lock lock(owner->mutex_);
    owner->pool_.release(piece);
  }

  HostDevice* owner;
  MemoryPool::Piece piece;
};

struct HostDevice::Loan final : Allocation {
  Loan(HostDevice& device, u64 start, std::shared_ptr<const void> of)
      : Allocation(device.shared_from_this(), start), borrower(&device) {
    if (of) owner.push_back(std::move(of));
  }

  // An owner may hold the very stream, or need a lock that a waiting thread has.
  ~Loan() override {
    if (owner.empty() || !is_on_a_stream()) return;
    const std::scoped_lock lock(borrower->mutex_);
    borrower->ended_loans_.splice(borrower->ended_loans_.end(), owner);
    borrower->has_ended_loans_ = true;
  }

  HostDevice* borrower;
  Owners owner;  // A list, so that the destructor can hand it on without allocating.
};

HostDevice::HostDevice(DeviceProperties properties)
    : Device(std::move(properties)),
      pool_(allocate_block, std::min(support::HostMemory::capacity() / 8, kMaxIdleBytes)) {}

std::shared_ptr<Allocation> HostDevice::allocate(u64 bytes, bool zeroed, DeviceStream* /*stream*/) {
  std::unique_lock lock(mutex_);
  std::optional<MemoryPool::Piece> piece = pool_.reuse(staggered(bytes));
  if (!piece) piece = pool_.grow(staggered(bytes));
  lock.unlock();
  if (!piece) return nullptr;
  std::shared_ptr<Storage> storage;
  try {
    storage = std::make_shared<Storage>(*this, *piece);
  } catch (const std::bad_alloc&) {
    lock.lock();
    pool_.release(*piece);
    throw;
  }
  if (zeroed && !piece->is_fresh) std::fill_n(std::bit_cast<std::byte*>(storage->address()), bytes, std::byte{0});
  return storage;
}

MemoryPool::Usage HostDevice::memory_usage() {
  const std::scoped_lock lock(mutex_);
  return pool_.usage();
}

void HostDevice::release_memory() {
  const std::scoped_lock lock(mutex_);
  pool_.free_empty_blocks();
}

std::shared_ptr<Allocation> HostDevice::borrow(u64 address, u64 /*bytes*/, std::shared_ptr<const void> owner) {
  return std::make_shared<Loan>(*this, address, std::move(owner));
}

void HostDevice::return_loans() {
  if (!has_ended_loans_) return;
  Owners owners;
  const std::scoped_lock lock(mutex_);
  owners.swap(ended_loans_);
  has_ended_loans_ = false;
}

void* HostDevice::pointer_to(const AnyBuffer& buffer) const { return bytes_of(buffer.memory); }

void HostDevice::write(const Memory& to, std::span<const std::byte> from) { std::ranges::copy(from, bytes_of(to)); }

void HostDevice::read(const Memory& from, std::span<std::byte> to) {
  std::copy_n(bytes_of(from), to.size(), to.data());
}

void HostDevice::copy(const AnyBuffer& from, const AnyBuffer& to) {
  std::copy_n(bytes_of(from.memory), from.bytes(), bytes_of(to.memory));
}

void HostDevice::clear(const AnyBuffer& buffer) { std::fill_n(bytes_of(buffer.memory), buffer.bytes(), std::byte{0}); }

void HostDevice::pack(const Dispatch& dispatch, Arguments& arguments) {
  arguments.reserve(dispatch.slots.size() + dispatch.buffers.size());
  for (const Slot& slot : dispatch.slots) {
    if (slot.kind == Slot::Kind::buffer) {
      const Memory& memory = dispatch.buffers[slot.value];
      arguments.push_back(address_of(memory));
      arguments.push_back(slot.type.is_line() ? memory.size / slot.type.lanes : memory.size);
    } else {
      arguments.push_back(slot.value);
    }
  }
}

}  // namespace kiln::runtime
