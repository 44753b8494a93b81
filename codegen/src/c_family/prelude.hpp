#pragma once

#include <map>
#include <string>
#include <string_view>

#include "c_family/dialect.hpp"
#include "gpu/kernel.hpp"

namespace kiln::codegen::c_family {

// The types and functions that come before a kernel. Asking for one's name is what adds it.
class Prelude {
 public:
  Prelude(const GpuKernel& kernel, const Dialect& dialect) : kernel_(&kernel), dialect_(&dialect) {}

  // Of one lane.
  std::string type(ir::Type type);

  // What an array is made of: a bool is a byte, and a line a struct with the member `lane`.
  std::string element(ir::ResourceId array);

  // One of `plane_ballot`, `plane_shuffle`, `sync_plane` and `wrapping_abs`.
  std::string_view function(std::string_view name);

  // Such as `add_f16` and `f16_to_f32`.
  std::string small_float_function(ir::Op op, ir::Type from, ir::Type to);

  // Such as `mma_m16n8k16_f16`, which takes three arrays and adds to the first.
  std::string matrix_function(const ir::Node& product);

  [[nodiscard]] std::string text() const;

 private:
  std::string plane_mask();

  const GpuKernel* kernel_;
  const Dialect* dialect_;
  std::map<ir::Scalar, std::string> aliases_;
  std::map<std::string, std::string> structs_;
  std::string mask_function_;
  std::map<std::string_view, std::string> functions_;
  std::map<std::string, std::string> builtins_;
};

}  // namespace kiln::codegen::c_family
