#pragma once

#include <cstdint>

#include "codegen/emit/llvm/arithmetic.hpp"

namespace kiln::codegen::cpu {

// Helpers that build LLVM vectors with one lane for each unit of a plane. If each unit holds a line, the vector holds
// the lines one after another.
class Lanes {
 public:
  Lanes(LlvmBuilder& builder, std::uint32_t width) : b_(&builder), width_(width) {}

  [[nodiscard]] std::uint32_t width() const { return width_; }

  // Returns the integer vector 0, step, 2 * step, and so on.
  [[nodiscard]] llvm::Constant* ramp(llvm::Type* type, std::int64_t step = 1) const;
  [[nodiscard]] llvm::Constant* all(bool value) const;

  // Broadcasts a scalar or a line to every unit.
  [[nodiscard]] llvm::Value* repeat(llvm::Value* value) const;

  // Repeats each lane `times` times: spreading [a, b] twice gives [a, a, b, b]. This widens a mask to cover lines.
  [[nodiscard]] llvm::Value* spread(llvm::Value* value, std::uint32_t times) const;

  [[nodiscard]] llvm::Value* bits(llvm::Value* mask) const;
  [[nodiscard]] llvm::Value* any(llvm::Value* mask) const;
  [[nodiscard]] llvm::Value* every(llvm::Value* mask) const;
  [[nodiscard]] static bool is_full(llvm::Value* mask);

  // `unit` extracts one unit's scalar or line, and `join` builds a vector from those of all units.
  [[nodiscard]] llvm::Value* unit(llvm::Value* vector, std::uint32_t lane) const;
  [[nodiscard]] llvm::Value* join(llvm::ArrayRef<llvm::Value*> units) const;

  // A vector of `count` lanes whose lane i is lane `source(i)` of `first` followed by `second`.
  template <class Source>
  llvm::Value* shuffle(llvm::Value* first, llvm::Value* second, std::uint32_t count, const Source& source) const {
    llvm::SmallVector<int> order(count);
    for (std::uint32_t lane = 0; lane < count; ++lane) order[lane] = static_cast<int>(source(lane));
    return second == nullptr ? b_->CreateShuffleVector(first, order) : b_->CreateShuffleVector(first, second, order);
  }

  static std::uint32_t count(llvm::Value* value);  // 1 for a scalar.

 private:
  LlvmBuilder* b_;
  std::uint32_t width_;
};

}  // namespace kiln::codegen::cpu
