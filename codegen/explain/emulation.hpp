#pragma once

#include <functional>
#include <map>
#include <utility>

#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {

// Which operations each C++ line has.
struct OperationCounts {
  using Kind = std::tuple<ir::Op, ir::Scalar, ir::Scalar>;  // With the types of its last operand and of its result.

  struct Line {
    std::map<Kind, std::uint32_t> computations;  // Those that a target might have an instruction for.
    std::uint32_t operations = 0;
  };

  explicit OperationCounts(const ir::Function& function);

  std::map<std::pair<std::uint32_t, std::uint32_t>, Line> lines;
};

// Remarks on the operations that a pass has written as many others.
void remark_on_expansion(const OperationCounts& before, const OperationCounts& after, Transcript& transcript);

// Remarks on the operations that are left, and that the target's compiler will write as many. `is_cheap_divisor`
// may name divisors that the target deals with by itself.
void remark_on_slow_operations(const ir::Function& lowered, Transcript& transcript,
                               const std::function<bool(ir::Id)>& is_cheap_divisor = {});

}  // namespace kiln::codegen
