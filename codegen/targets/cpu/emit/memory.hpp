#pragma once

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

// Chooses the instructions that move a plane's data. Values here are as in memory, where a bool is a byte.
class Memory {
 public:
  Memory(Frame& frame, const Lanes& lanes) : frame_(&frame), b_(&frame.builder()), lanes_(&lanes) {}

  // How the data of a plane whose units are all active would be moved.
  enum class Move : std::uint8_t { vector, by_instruction, by_lane };
  [[nodiscard]] Move move_for(const Addresses& at, bool is_store) const;

  // Inactive lanes read zero.
  [[nodiscard]] llvm::Value* load(const Addresses& at) const;
  void store(const Addresses& at, llvm::Value* vector) const;

  // The same for one element, if `enabled` is true.
  [[nodiscard]] llvm::Value* load_one(llvm::Value* pointer, ir::Type element, llvm::Value* enabled) const;
  void store_one(llvm::Value* pointer, ir::Type element, llvm::Value* value, llvm::Value* enabled) const;

  // Asks for the cache line that lies `ahead` bytes on. Any address is safe.
  void prefetch(llvm::Value* pointer, std::int64_t ahead) const;

  // The address of an element, or of a place just outside the array that an inactive lane has.
  [[nodiscard]] llvm::Value* pointer(llvm::Value* array, ir::Type element, llvm::Value* index) const;

  // Each lane's address, with `spare` in place of an inactive lane's.
  [[nodiscard]] llvm::SmallVector<llvm::Value*> pointers(const Addresses& at, llvm::Value* spare) const;

  [[nodiscard]] llvm::Type* stored_type(ir::Type element, std::uint32_t count = 1) const;

  // Writes both ways of doing something, and gives the value of the one that ran, if they have one.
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
