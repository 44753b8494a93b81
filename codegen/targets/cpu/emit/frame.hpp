#pragma once

#include <array>
#include <string>

#include "codegen/emit/llvm/arithmetic.hpp"
#include "codegen/emit/llvm/debug_lines.hpp"
#include "codegen/targets/cpu/plan/plan.hpp"
#include "ir/analysis/shared_layout.hpp"

namespace kiln::codegen::cpu {

// The state of the LLVM function that is being emitted: its parameters, its blocks and its storage.
class Frame {
 public:
  // The parameters of a `CpuEntry`.
  enum class Parameter : std::uint8_t { arguments, cube_count, first, end, scratch };

  Frame(const Plan& plan, llvm::Module& module, const std::string& symbol);

  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] llvm::Function& function() const { return *function_; }
  LlvmBuilder& builder() { return builder_; }
  [[nodiscard]] llvm::Value* parameter(Parameter which) const {
    return function_->getArg(static_cast<unsigned>(which));
  }

  // Sets the source location of the instructions that follow.
  void set_location(ir::Location location) {
    if (lines_) builder_.SetCurrentDebugLocation(lines_->at(location));
  }

  llvm::BasicBlock* add_block(const char* name);
  void start(llvm::BasicBlock* block);      // Moves the block to the function's end, and emits into it.
  void fall_into(llvm::BasicBlock* block);  // Branches to the block, and then starts it.

  // Adds an `alloca` in the entry block, which LLVM will promote to registers.
  llvm::Value* add_variable(llvm::Type* type);

  // Stores a vector on the stack and returns its address, so that its lanes can be loaded one by one.
  // That is faster than taking them out with shuffles.
  llvm::Value* stage(llvm::Value* vector);
  llvm::Value* staged_lane(llvm::Value* staged, std::uint32_t lane);

  // Returns the LLVM type that holds a value: a vector for the whole plane if it is varying, and otherwise one unit's
  // scalar or line.
  llvm::Type* type_of(ir::Id value);

  // Returns the 64-bit word that the launch passed for a scalar or an extent, or a buffer's length.
  llvm::Value* word(ir::ResourceId id);

  // Returns the number of an array's elements, as an integer of this type.
  llvm::Value* length(ir::ResourceId id, llvm::Type* type);

  // Returns an i1 that says whether a buffer is too long to stay in the cores' own caches.
  llvm::Value* outgrows_caches(ir::ResourceId id);

  // Returns an array's address. A local array is stored as [element][lane], and `copy` selects one plane's copy of it.
  llvm::Value* array(ir::ResourceId id, llvm::Value* copy);

  // These return the address at which a value is kept between phases: once for the cube, or once for each plane.
  llvm::Value* cube_slot(ir::Id value);
  llvm::Value* plane_slot(ir::Id value, llvm::Value* plane);

  // Returns where the address of a tally's private copy is kept: just below the `scratch` of the kernel's code.
  llvm::Value* private_copy_slot(llvm::Value* scratch, std::size_t tally);

  // A disabled load is redirected to `zeros`, and a disabled store to `trash`, so that neither needs a branch.
  llvm::Value* zeros();
  llvm::Value* trash();

  // Lists an optimisation in the module's `!kiln.applied`, for those who read the code.
  void note(llvm::StringRef optimisation) const;

  llvm::Value* reserve(std::uint64_t bytes);  // Allocates bytes of the thread's scratch memory.
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  ir::NodeTable<llvm::Value*> cube_values;  // The values whose home is `Home::cube`.
  std::array<llvm::Value*, 4> cube_pos{};   // By `ir::Axis`.
  std::array<llvm::Value*, 3> cube_count{};

  // For a tally, the address of the thread's private copy, which is null at run time if there is none.
  ir::ResourceTable<llvm::Value*> private_copies;

 private:
  struct Storage {
    llvm::Value* address = nullptr;
    llvm::Value* word = nullptr;
    std::uint32_t first_argument = 0;  // A parameter's index in the entry's `arguments`.
  };

  void load_arguments();
  llvm::Value* load_argument(std::uint32_t index, llvm::Type* type, const llvm::Twine& name);
  llvm::Value* scratch_at(std::uint64_t offset);
  llvm::Value* step(llvm::Value* address, llvm::Value* count, std::uint64_t bytes);

  const Plan* plan_;
  llvm::Function* function_;
  LlvmBuilder builder_;
  std::optional<DebugLines> lines_;
  ir::SharedLayout shared_;
  std::uint64_t scratch_bytes_;
  ir::ResourceTable<Storage> resources_;
  ir::NodeTable<llvm::Value*> slots_;
  bool loads_at_each_use_ = false;
  llvm::Value* zeros_ = nullptr;
  llvm::Value* trash_ = nullptr;
};

}  // namespace kiln::codegen::cpu
