#include <kiln/codegen/interior_search.hpp>

#include <algorithm>
#include <cstring>

#include "ir/evaluate.hpp"
#include "ir/passes/branch_on_interior.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using Box = InteriorSearch::Box;
using Step = InteriorSearch::Step;

ir::Bits argument_of(const Step& step, const std::byte* arguments) {
  ir::Bits bits = 0;
  std::memcpy(&bits, arguments + step.immediate, step.argument_bytes);
  return bits & ir::Type{step.result}.all_ones();
}

// The test, for one launch.
class Test {
 public:
  Test(const std::vector<Step>& steps, const std::byte* arguments, InteriorSearch::Grid grid)
      : steps_(&steps), arguments_(arguments), grid_(grid), values_(steps.size()) {}

  bool passes(const Box& box) {
    for (std::size_t index = 0; index < values_.size(); ++index) values_[index] = value_of((*steps_)[index], box);
    return values_.back() != 0;
  }

 private:
  [[nodiscard]] ir::Bits value_of(const Step& step, const Box& box) const {
    switch (step.op) {
      case Op::constant: return step.immediate;
      case Op::read: return argument_of(step, arguments_);
      case Op::cube_count: return grid_[step.immediate];
      case Op::cube_pos:
        return step.immediate % 2 == 0 ? box.start[step.immediate / 2] : box.count[step.immediate / 2] - 1;
      default: {
        const auto [a, b, c] = step.operands;
        return evaluate(step.op, step.result, step.operand, values_[a], values_[b], values_[c]);
      }
    }
  }

  const std::vector<Step>* steps_;
  const std::byte* arguments_;
  InteriorSearch::Grid grid_;
  std::vector<ir::Bits> values_;
};

// The largest number up to `most` that `passes`, given that 0 does. An edge is usually a cube or two wide, so this
// comes down from the top in doubling steps, and then bisects the last of them.
template <class Passes>
std::uint32_t largest_passing(std::uint32_t most, const Passes& passes) {
  std::uint64_t good = most;
  std::uint64_t bad = good + 1;
  for (std::uint64_t stride = 1; good > 0 && !passes(static_cast<std::uint32_t>(good)); stride *= 2) {
    bad = good;
    good -= std::min(stride, good);
  }
  while (bad - good > 1) {
    const std::uint64_t middle = (good + bad) / 2;
    (passes(static_cast<std::uint32_t>(middle)) ? good : bad) = middle;
  }
  return static_cast<std::uint32_t>(good);
}

}  // namespace

InteriorSearch::InteriorSearch(const ir::InteriorBox& box, ArgumentLayout& arguments) {
  std::vector<ArgumentLayout::Field>& fields = arguments.fields;
  const auto first_field = fields.end() - (std::ranges::count(box.axes, true) * (box.has_start ? 2 : 1));
  parameters = {first_field == fields.end() ? 0 : first_field->offset, box.axes, box.has_start};
  fields.erase(first_field, fields.end());

  // Later passes renumber a kernel's resources, but never its parameters.
  const ir::Function& test = box.test;
  ir::ResourceTable<std::uint32_t> parameter_of(test.resources.size());
  std::uint32_t count = 0;
  for (std::uint32_t index = 0; index < test.resources.size(); ++index) {
    if (test.resources[index].is_parameter()) parameter_of[ir::ResourceId{index}] = count++;
  }
  const std::uint32_t first_of_box = count - ir::InteriorBox::kTestParameters;

  ir::NodeTable<std::uint32_t> step_of(test.nodes.size());
  walk(test, [&](ir::Id id, const ir::Node& node) {
    if (node.op == Op::store) steps.push_back(steps[step_of[node.operands[1]]]);
    if (!is_pure(node.op)) return;
    Step step{.immediate = node.immediate, .op = node.op, .result = node.type.scalar};
    std::ranges::transform(node.operands, step.operands.begin(), [&](ir::Id operand) { return step_of[operand]; });
    if (!node.operands.empty()) step.operand = test[node.operands.back()].type.scalar;
    if (has_resource(node.op)) {
      const std::uint32_t parameter = parameter_of[node.resource()];
      const auto field = std::ranges::find_if(fields, [&](const ArgumentLayout::Field& each) {
        return each.parameter == parameter && each.kind != ArgumentLayout::Kind::address;
      });
      const bool is_box = parameter >= first_of_box;
      step.op = is_box ? Op::cube_pos : Op::read;
      step.immediate = is_box ? parameter - first_of_box : field->offset;
      step.argument_bytes = is_box ? 0 : static_cast<std::uint8_t>(field->bytes);
    }
    step_of[id] = static_cast<std::uint32_t>(steps.size());
    steps.push_back(step);
  });
}

void InteriorSearch::read_inputs(const std::byte* arguments, std::vector<ir::Bits>& inputs) const {
  for (const Step& step : steps) {
    if (step.op == Op::read) inputs.push_back(argument_of(step, arguments));
  }
}

Box InteriorSearch::find(const std::byte* arguments, Grid grid) const {
  Test test(steps, arguments, grid);
  Box box{.count = grid};
  if (test.passes(box)) return box;
  if (parameters.axes == std::array<bool, 3>{}) return {};

  // Grow a box of one cube, face by face.
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!parameters.axes[axis]) continue;
    box.start[axis] = parameters.has_start ? (grid[axis] - 1) / 2 : 0;
    box.count[axis] = 1;
  }
  if (!test.passes(box)) return {};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const bool is_start : {true, false}) {
      const auto grown = [&](std::uint32_t cubes) {
        Box larger = box;
        larger.start[axis] -= is_start ? cubes : 0;
        larger.count[axis] += cubes;
        return larger;
      };
      const std::uint32_t room = is_start ? box.start[axis] : grid[axis] - box.start[axis] - box.count[axis];
      box = grown(largest_passing(room, [&](std::uint32_t cubes) { return test.passes(grown(cubes)); }));
    }
  }
  return box;
}

void InteriorSearch::write(const Box& box, std::byte* arguments) const {
  std::byte* next = arguments + parameters.offset;
  const auto add = [&](std::uint32_t word) {
    std::memcpy(next, &word, sizeof word);
    next += sizeof word;
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!parameters.axes[axis]) continue;
    if (parameters.has_start) add(box.start[axis]);
    add(box.count[axis]);
  }
}

}  // namespace kiln::codegen
