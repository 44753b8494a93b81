#pragma once

#include <kiln/ir/function.hpp>

#include <array>

// Takes an index apart into a base and strides. Each analysis that follows an index through its arithmetic keeps its
// own kind of number, such as a constant, a bound or a value at run time, and gets the rules from here.
namespace kiln::ir {

// When `value` grows by one, the node's result grows by `scale * factor`, or shrinks by that if it `is_negated`.
struct LinearTerm {
  Id value = Id::none;
  Bits scale = 1;
  Id factor = Id::none;  // A value that is not a constant, or none for 1.
  bool is_negated = false;
};

// The terms of one node. There are none unless its result is linear in each of them. For example:
//
//   sub %a, %b      has %a, and %b negated
//   shl %a, 3       has %a with a scale of 8
//   mul %a, %b      has %a with the factor %b, and %b with the factor %a
class LinearTerms {
 public:
  LinearTerms(const Function& function, const Node& node);

  [[nodiscard]] const LinearTerm* begin() const { return terms_.data(); }
  [[nodiscard]] const LinearTerm* end() const { return terms_.data() + count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  // Whether there are terms, and each one's stride is known without running the kernel.
  [[nodiscard]] bool has_constant_strides() const { return !empty() && terms_[0].factor == Id::none; }

 private:
  std::array<LinearTerm, 2> terms_;
  std::size_t count_ = 0;
};

// An index as another value plus a constant.
struct OffsetIndex {
  Id base;
  Bits offset;
};
OffsetIndex split_offset(const Function& function, Id index);

}  // namespace kiln::ir
