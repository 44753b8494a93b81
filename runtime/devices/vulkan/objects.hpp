#pragma once

#include "runtime/devices/common/cut_loops.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/vulkan/pipeline.hpp"
#include "runtime/devices/vulkan/recorder.hpp"

namespace kiln::runtime::vulkan {

// Commands hold no reference to what they use. What is dropped waits until its last batch has finished.
class Keeper {
 public:
  struct Retired {
    u64 batch;
    MemoryPool::Piece piece{};
    std::shared_ptr<const void> objects{};
  };

  virtual void retire(Retired dropped) = 0;

 protected:
  Keeper() = default;
  Keeper(const Keeper&) = default;
  Keeper& operator=(const Keeper&) = default;
  ~Keeper() = default;
};

struct Storage final : Allocation {
  Storage(std::shared_ptr<const Device> device, Keeper& its_keeper, MemoryPool::Piece own)
      : Allocation(std::move(device), static_cast<const Block&>(*own.block).address() + own.offset),
        keeper(&its_keeper),
        piece(own) {}
  ~Storage() override { keeper->retire({usage.batch, piece}); }

  static const Storage& of(const Memory& memory) { return static_cast<const Storage&>(*memory.allocation); }

  [[nodiscard]] const Block& block() const { return static_cast<const Block&>(*piece.block); }

  Keeper* keeper;
  MemoryPool::Piece piece;
  mutable Usage usage;
};

struct Kernel final : DeviceKernel {
  explicit Kernel(std::shared_ptr<Keeper> its_keeper) : keeper(std::move(its_keeper)) {}
  ~Kernel() override { keeper->retire({batch, {}, std::make_shared<Pipeline>(std::move(pipeline))}); }

  std::shared_ptr<Keeper> keeper;
  Pipeline pipeline;
  codegen::ArgumentLayout arguments;
  bool spills = false;
  u64 cube_units = 0;
  CutLoopErrors cut_loop_errors;
  mutable u64 batch = 0;
};

}  // namespace kiln::runtime::vulkan
