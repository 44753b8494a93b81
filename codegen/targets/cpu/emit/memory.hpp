#pragma once

#include <functional>
#include <optional>

#include "codegen/targets/cpu/emit/frame.hpp"
#include "codegen/targets/cpu/emit/lanes.hpp"

namespace kiln::codegen::cpu {

// The elements of an array that a plane's units address.
struct Addresses {
  llvm::Value* array;
  ir::Type element;
  llvm::Value* indices;                // A vector, of i32 or i64.
  llvm::Value* first;                  // Lane 0's index, whether it is active or not.
  std::optional<std::int64_t> stride;  // If the indices are known to be evenly spaced.
  llvm::Value* mask;
};

// Emits a plane's loads and stores, with the cheapest instructions that their addresses allow. Consecutive elements are
// one vector move, and a stride of up to 4 is a wider masked move and a shuffle. Anything else is a gather or a scatter
// where the processor has one, or else a scalar move for each lane. Values here have their type in memory, so a bool is
// a byte.
class Memory {
 public:
  Memory(Frame& frame, const Lanes& lanes) : frame_(&frame), b_(&frame.builder()), lanes_(&lanes) {}

  // How an access would be emitted if all units were active: as a vector move, a gather or a scatter, or scalar moves.
  enum class Move : std::uint8_t { vector, by_instruction, by_lane };
  [[nodiscard]] Move move_for(const Addresses& at, bool is_store) const;

  // Inactive lanes read zero.
  [[nodiscard]] llvm::Value* load(const Addresses& at) const;
  void store(const Addresses& at, llvm::Value* vector) const;

  // These access a single element. If `enabled` is false, the load gives zero and the store has no effect.
  [[nodiscard]] llvm::Value* load_one(llvm::Value* pointer, ir::Type element, llvm::Value* enabled) const;
  void store_one(llvm::Value* pointer, ir::Type element, llvm::Value* value, llvm::Value* enabled) const;

  // Whether one instruction can give each lane any element of a plane's vector, and that instruction.
  [[nodiscard]] bool can_permute(ir::Type element) const;
  [[nodiscard]] llvm::Value* permute(llvm::Value* vector, llvm::Value* places) const;

  // The same for moving a vector's active lanes to its front.
  [[nodiscard]] bool can_compress(ir::Type element) const { return isa().has_mask_registers && can_permute(element); }
  [[nodiscard]] llvm::Value* compress(llvm::Value* vector, llvm::Value* mask) const;

  // Prefetches the cache line that lies `ahead` bytes after `pointer`. Any address is safe.
  void prefetch(llvm::Value* pointer, std::int64_t ahead, bool for_writing = false) const;

  // Returns an element's address. The index may be an inactive lane's, and so lie just outside the array.
  [[nodiscard]] llvm::Value* pointer(llvm::Value* array, ir::Type element, llvm::Value* index) const;

  // Gives what emits a lane's address, with `spare` in place of an inactive lane's. Each address is emitted where it is
  // needed, since there are too few registers to hold them all.
  using LanePointers = std::function<llvm::Value*(std::uint32_t lane)>;
  [[nodiscard]] LanePointers pointers(const Addresses& at, llvm::Value* spare) const;

  // Makes the inactive lanes active, at an index that is harmless to access. Their addresses are then cheaper.
  [[nodiscard]] Addresses unmasked(Addresses at, llvm::Value* spare_index) const;

  [[nodiscard]] llvm::Type* stored_type(ir::Type element, std::uint32_t count = 1) const;

  // Emits `condition ? likely() : otherwise()` as a branch. Returns the merged value, or null if the arms return null.
  llvm::Value* either(llvm::Value* condition, llvm::function_ref<llvm::Value*()> likely,
                      llvm::function_ref<llvm::Value*()> otherwise) const;

 private:
  [[nodiscard]] const InstructionSet& isa() const { return frame_->plan().target.isa(); }
  [[nodiscard]] bool fits_window(const Addresses& at) const;
  [[nodiscard]] bool has_gather(const Addresses& at) const;
  [[nodiscard]] llvm::Value* vector_of_pointers(const Addresses& at) const;
  [[nodiscard]] llvm::Value* load_run(llvm::Value* start, llvm::Type* type, llvm::Value* mask) const;
  void store_run(llvm::Value* start, llvm::Value* vector, llvm::Value* mask) const;

  Frame* frame_;
  LlvmBuilder* b_;
  const Lanes* lanes_;
};

}  // namespace kiln::codegen::cpu
