#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <utility>
#include <vector>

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

// An integer as a constant plus multiples of other values, in arithmetic that wraps as its type does. Two indices with
// the same terms are a known distance apart, however their sums are written. For example, `row + 4 * (k + 1)` has the
// terms 1 * row and 4 * k, and the offset 4.
struct LinearForm {
  LinearForm(const Function& function, Id value);

  // The multiple of a value, which is 0 if it is no term.
  [[nodiscard]] Bits scale_of(Id value) const;

  std::vector<std::pair<Id, Bits>> terms;  // In order of `Id`.
  std::int64_t offset = 0;
};

// An index as another value plus a constant.
struct OffsetIndex {
  Id base;
  Bits offset;
};
OffsetIndex split_offset(const Function& function, Id index);

}  // namespace kiln::ir
