#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/emit/c_family/dialect.hpp"
#include "codegen/emit/c_family/expression.hpp"
#include "codegen/emit/gpu_kernel.hpp"

namespace kiln::codegen::c_family {

// The types and functions that come before a kernel. Asking for one's name is what adds it.
class Prelude {
 public:
  Prelude(const GpuKernel& kernel, const Dialect& dialect) : kernel_(&kernel), dialect_(&dialect) {}

  // From now on it serves another entry point of the same source, with the same cube.
  void continue_with(const GpuKernel& kernel) { kernel_ = &kernel; }

  // Of one lane.
  std::string type(ir::Type type);

  // What an array is made of: a bool is a byte, and a line a struct with the member `lane`.
  std::string element(ir::ResourceId array);

  // The value of a line's struct with these lanes in braces.
  [[nodiscard]] std::string line_of(std::string_view element, std::string_view lanes) const;

  [[nodiscard]] Expression cast(std::string_view type, const Expression& value) const;

  // What a `Spelling` may need besides the operands.
  struct Detail {
    ir::Axis axis = ir::Axis::x;
    std::string_view space{};
    bool is_in_buffer = false;
    std::uint32_t lane_pattern = 0;
  };

  [[nodiscard]] bool spells(ir::Op op, ir::Type type) const;

  // By the dialect's row, which must exist.
  Expression spell(ir::Op op, ir::Type type, std::span<const Term> operands, Detail detail);
  Expression spell(ir::Op op, ir::Type type, std::span<const Term> operands) { return spell(op, type, operands, {}); }

  void add_table(std::string_view definition) { tables_ += definition; }

  // Such as `add_f16` and `f16_to_f32`.
  std::string small_float_function(ir::Op op, ir::Type from, ir::Type to);

  // Such as `mma_m16n8k16_f16`, which takes three arrays and adds to the first.
  std::string matrix_function(const ir::Node& product);

  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] std::string text() const;

 private:
  std::string plane_mask();

  const GpuKernel* kernel_;
  const Dialect* dialect_;
  std::map<ir::Scalar, std::string> aliases_;
  std::map<std::string, std::string> structs_;
  std::string mask_function_;
  std::vector<std::string> functions_;
  std::map<std::string, std::string> builtins_;
  std::string tables_;
};

}  // namespace kiln::codegen::c_family
