#pragma once

#include <optional>

#include "ir/rewriter.hpp"

namespace kiln::ir {

// What holds away from the edges of a kernel's data, and the test for being there.
struct InteriorFacts {
  // Pure and straight. It ends by storing its answer in a shared array of its own.
  Function test;

  NodeTable<std::optional<bool>> outcomes;  // Of comparisons.
  NodeTable<Id> winners;                    // The operand that a clamp gives.
  NodeTable<Id> needless_guards;            // The part of an access's guard that is true.
  NodeTable<bool> never_overflows;          // Of a `for`.
  double saved_work = 0;                    // In simple instructions, for one unit.
};

enum class InteriorScope : std::uint8_t {
  cube,  // The test reads `cube_pos`.
  box,   // The test is of many cubes at once, and has the parameters that `CubeRanges::span_a_box` adds.
};

// For a function with its positions expanded and its bounds checks inserted. Gives nothing if there is too little to
// gain for a second copy of the code.
std::optional<InteriorFacts> find_interior(const Function& function, InteriorScope scope);

// Copies a function without the tests and clamps that the facts decide.
class InteriorWriter : public Rewriter {
 public:
  InteriorWriter(const Function& function, const InteriorFacts& facts) : Rewriter(function), facts_(&facts) {}

 protected:
  // What is visited from now on is copied as it is.
  void leave_interior() { is_inside_ = false; }

 private:
  void visit(Id id, const Node& node) override;

  const InteriorFacts* facts_;
  bool is_inside_ = true;
};

}  // namespace kiln::ir
