#pragma once

#include <array>
#include <string>

#include "codegen/emit/llvm/arithmetic.hpp"
#include "codegen/emit/llvm/debug_lines.hpp"
#include "codegen/targets/cpu/plan/plan.hpp"
#include "ir/analysis/shared_layout.hpp"

namespace kiln::codegen::cpu {

// The LLVM function that is being written: its parameters, its blocks and its storage.
class Frame {
 public:
  // The parameters of a `CpuEntry`.
  enum class Parameter : std::uint8_t { arguments, cube_count, first, end, scratch };

  struct Tally {
    llvm::Value* copy = nullptr;       // Null for any other array.
    llvm::Value* is_copied = nullptr;  // In this run of cubes.
  };

  Frame(const Plan& plan, llvm::Module& module, const std::string& symbol);

  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] llvm::Function& function() const { return *function_; }
  LlvmBuilder& builder() { return builder_; }
  [[nodiscard]] llvm::Value* parameter(Parameter which) const {
    return function_->getArg(static_cast<unsigned>(which));
  }

  // Applies to the instructions that follow.
  void set_location(ir::Location location) {
    if (lines_) builder_.SetCurrentDebugLocation(lines_->at(location));
  }

  llvm::BasicBlock* add_block(const char* name);
  void start(llvm::BasicBlock* block);      // Goes on writing there, and puts it last.
  void fall_into(llvm::BasicBlock* block);  // The same, after a branch to it.

  // A variable that LLVM turns into registers.
  llvm::Value* add_variable(llvm::Type* type);

  // The type that holds a value: its plane's vector if it is varying, and otherwise one unit's scalar or line.
  llvm::Type* type_of(ir::Id value);

  // The word that the launch gave for a scalar or an extent, or a buffer's length.
  llvm::Value* word(ir::ResourceId id);

  // Where an array starts. A local one is laid out as [element][lane], once for each `copy`.
  llvm::Value* array(ir::ResourceId id, llvm::Value* copy);

  // Where a value is kept between phases, by the cube or by each plane.
  llvm::Value* cube_slot(ir::Id value);
  llvm::Value* plane_slot(ir::Id value, llvm::Value* plane);

  // What an access that must not happen is pointed at.
  llvm::Value* zeros();
  llvm::Value* trash();

  // Lists an optimisation in the module's `!kiln.applied`, for those who read the code.
  void note(llvm::StringRef optimisation) const;

  llvm::Value* reserve(std::uint64_t bytes);  // Of the scratch.
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  ir::NodeTable<llvm::Value*> cube_values;  // Those at home in the cube.
  std::array<llvm::Value*, 4> cube_pos{};   // By `ir::Axis`.
  std::array<llvm::Value*, 3> cube_count{};
  ir::ResourceTable<Tally> tallies;

 private:
  struct Storage {
    llvm::Value* address = nullptr;
    llvm::Value* word = nullptr;
    std::uint32_t first_argument = 0;  // Of a parameter.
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
