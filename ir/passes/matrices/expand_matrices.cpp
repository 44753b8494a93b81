#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "ir/passes/matrices/tile.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

using matrices::Tile;
using Choices = std::unordered_map<Id, std::uint32_t>;  // The instruction for each matrix that has one.

bool fits(const Function& function, const Node& product, const MatrixShape& shape) {
  const Node& sum = function[product.operands[0]];
  const Node& a = function[product.operands[1]];
  return a.type.scalar == shape.input && sum.type.scalar == shape.accumulator && sum.matrix().rows % shape.m == 0 &&
         sum.matrix().columns % shape.n == 0 && a.matrix().columns % shape.k == 0;
}

Choices choose_instructions(const Function& function, std::span<const MatrixInstruction> instructions) {
  std::unordered_map<Id, std::vector<const Node*>> products;
  walk(function, [&](Id, const Node& node) {
    if (node.op != Op::matrix_multiply_add) return;
    for (const Id matrix : node.operands) products[matrix].push_back(&node);
  });
  Choices choices;
  while (!products.empty()) {
    Ids group{products.begin()->first};
    std::vector<const Node*> linked;
    for (std::size_t next = 0; next < group.size(); ++next) {
      const auto entry = products.extract(group[next]);
      if (entry.empty()) continue;
      for (const Node* product : entry.mapped()) {
        linked.push_back(product);
        group.insert(group.end(), product->operands.begin(), product->operands.end());
      }
    }
    const auto chosen = std::ranges::find_if(instructions, [&](const MatrixInstruction& instruction) {
      return std::ranges::all_of(linked,
                                 [&](const Node* product) { return fits(function, *product, instruction.shape); });
    });
    if (chosen == instructions.end()) continue;
    for (const Id matrix : group) choices[matrix] = static_cast<std::uint32_t>(chosen - instructions.begin());
  }
  return choices;
}

struct TiledMatrix {
  MatrixType tile;
  std::uint32_t rows = 1;  // Of tiles.
  std::uint32_t columns = 1;
  std::vector<std::unique_ptr<Tile>> tiles{};

  [[nodiscard]] const Tile& at(std::uint32_t row, std::uint32_t column) const {
    return *tiles[(row * columns) + column];
  }
};

class Matrices : public Rewriter {
 public:
  Matrices(const Function& function, std::uint32_t units, std::span<const MatrixInstruction> instructions)
      : Rewriter(function),
        instructions_(instructions),
        choices_(choose_instructions(function, instructions)),
        plane_{&out(), units} {}

 private:
  void visit(Id id, const Node& node) override {
    if (!is_matrix_operation(node.op)) {
      copy(id, node);
    } else if (node.op == Op::matrix) {
      matrices_.emplace(id, declare(id, node));
    } else {
      const TiledMatrix& matrix = matrices_.at(node.operands[0]);
      for (std::uint32_t row = 0; row < matrix.rows; ++row) {
        for (std::uint32_t column = 0; column < matrix.columns; ++column) apply_to_tile(node, matrix, row, column);
      }
    }
  }

  TiledMatrix declare(Id id, const Node& node) {
    TiledMatrix matrix{node.matrix()};
    const Scalar element = node.type.scalar;
    const auto choice = choices_.find(id);
    if (choice == choices_.end()) {
      matrix.tiles.push_back(portable_tile(plane_, matrix.tile, element));
      return matrix;
    }
    const MatrixShape& shape = instructions_[choice->second].shape;
    const auto& fragments = instructions_[choice->second].fragments;
    const std::optional<MatrixShape>& step = instructions_[choice->second].step;
    const MatrixUse use = matrix.tile.use;
    matrix.tile = {use, use == MatrixUse::b ? shape.k : shape.m, use == MatrixUse::a ? shape.k : shape.n};
    matrix.rows = node.matrix().rows / matrix.tile.rows;
    matrix.columns = node.matrix().columns / matrix.tile.columns;
    const std::string_view layout = fragments.at(static_cast<std::size_t>(use));
    while (matrix.tiles.size() < matrix.rows * matrix.columns) {
      matrix.tiles.push_back(layout.empty() ? opaque_tile(plane_, matrix.tile, element)
                                            : fragment_tile(plane_, layout, element, choice->second, step));
    }
    return matrix;
  }

  void apply_to_tile(const Node& node, const TiledMatrix& matrix, std::uint32_t row, std::uint32_t column) {
    const Tile& tile = matrix.at(row, column);
    const auto operand = [&](std::size_t index) { return Expr(out(), mapped(node.operands[index])); };
    if (node.op == Op::matrix_fill) {
      tile.fill(operand(1));
    } else if (node.op == Op::matrix_multiply_add) {
      const TiledMatrix& a = matrices_.at(node.operands[1]);
      const TiledMatrix& b = matrices_.at(node.operands[2]);
      for (std::uint32_t k = 0; k < a.columns; ++k) tile.multiply_add(a.at(row, k), b.at(k, column));
    } else {
      const matrices::Window window{node.resource(),
                                    operand(1),
                                    operand(2),
                                    operand(3),
                                    operand(4),
                                    row * matrix.tile.rows,
                                    column * matrix.tile.columns};
      (tile.*(node.op == Op::matrix_load ? &Tile::load : &Tile::store))(window);
    }
  }

  std::span<const MatrixInstruction> instructions_;
  Choices choices_;
  matrices::Plane plane_;
  std::unordered_map<Id, TiledMatrix> matrices_;
};

}  // namespace

Function expand_matrices(const Function& function, std::uint32_t plane_dim,
                         std::span<const MatrixInstruction> instructions) {
  const auto first = std::ranges::find(function.nodes, Op::matrix, &Node::op);
  if (first == function.nodes.end()) return function;
  const std::uint64_t units = function.cube_dim.units();
  if (units < plane_dim) return Matrices(function, static_cast<std::uint32_t>(units), {}).run();
  if (units % plane_dim != 0) {
    fail(function, first->location,
         fmt::format("a matrix needs whole planes, but the cube has {} units and a plane has {} here", units,
                     plane_dim));
  }
  return Matrices(function, plane_dim, instructions).run();
}

}  // namespace kiln::ir
