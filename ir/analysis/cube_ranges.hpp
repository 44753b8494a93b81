#pragma once

#include <optional>

#include "ir/expr.hpp"
#include "ir/for_loop.hpp"

namespace kiln::ir {

// The values that an integer takes in one cube: `base` plus 0 to `span`, wrapping. Both are unsigned, and as wide as
// the integer. A span that would overflow is the largest number, which covers everything.
struct CubeRange {
  Expr base;
  Expr span;
  bool is_still = false;  // It is `base` in every unit, at every time.
  bool travels = false;   // It moves along with the cube's position.
  bool sweeps = false;    // It depends on a loop's counter.
};

// A range's least and greatest value, as unsigned numbers that compare as the integers do.
struct Ends {
  Expr low;
  Expr high;
};

Ends ends_of(const CubeRange& range, Type type);

// Writes a second function, which works out at run time what ranges the first one's integers have in a cube.
class CubeRanges {
 public:
  CubeRanges(const Function& function, Builder& out);

  // Makes the ranges those of a whole box of cubes. The second function gains six u32 parameters: for x, y and z in
  // turn, the box's first cube and how many more follow.
  void span_a_box();

  // Each pure node and each loop is to be given in program order.
  void define(Id id);
  void define_counter(const ForLoop& loop);
  void define_as(Id id, Id same) { ranges_[id] = ranges_[same]; }

  // For a pass that writes into the function itself. These give an integer a range, or the value that stands for it.
  void define_range(Id id, const std::optional<CubeRange>& range);
  void define_still(Id id, Expr value);

  [[nodiscard]] const std::optional<CubeRange>& operator[](Id id) const { return ranges_[id]; }

  // An integer or a bool that follows from the launch's arguments and the cube's position alone.
  [[nodiscard]] std::optional<Expr> still(Id id) const;

  // A value of the second function, if it is the same in every launch.
  [[nodiscard]] std::optional<Bits> constant(Expr value);

 private:
  [[nodiscard]] std::optional<CubeRange> of_moving(const Node& node) const;
  [[nodiscard]] std::optional<CubeRange> of_binary(const Node& node) const;

  const Function* function_;
  Builder* out_;
  std::vector<CubeRange> box_;  // Of `cube_pos` along each axis, or empty for one cube.
  NodeTable<Id> still_;
  std::vector<std::optional<Bits>> constants_;  // Of the second function's first nodes.
  NodeTable<std::optional<CubeRange>> ranges_;
};

}  // namespace kiln::ir
