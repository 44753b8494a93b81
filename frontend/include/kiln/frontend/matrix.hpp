#pragma once

#include <kiln/frontend/array.hpp>
#include <kiln/ir/matrix.hpp>

namespace kiln {

// How a matrix's elements are ordered in an array.
enum class MatrixOrder { row_major, column_major };

namespace detail {

Value declare_matrix(ir::Scalar type, MatrixUse use, WideInteger rows, WideInteger columns, SourceLine at);
void change_matrix(ir::Op op, std::initializer_list<Value> operands, SourceLine at);
void move_matrix(ir::Op op, Value matrix, const Span& span, Use first, Value stride, MatrixOrder order);

}  // namespace detail

// A cooperative matrix: a small matrix whose elements are spread over the units of a plane. It uses tensor cores where
// the device has them for its shape, and starts as zeros. The whole plane must reach each call, with the same
// arguments.
template <class T>
class PlaneMatrix {
  static_assert(detail::ElementType<T>, "kiln: a matrix holds scalars");

 public:
  PlaneMatrix(MatrixUse use, detail::WideInteger rows, detail::WideInteger columns, detail::SourceLine at = {})
      : matrix_(detail::declare_matrix(detail::kScalarOf<T>, use, rows, columns, at)) {
    detail::check_domain<ir::Op::matrix, T>();
  }

  // A copy would only be a second handle to the same matrix.
  PlaneMatrix(const PlaneMatrix&) = delete;
  PlaneMatrix& operator=(const PlaneMatrix&) = delete;
  PlaneMatrix(PlaneMatrix&&) noexcept = default;
  ~PlaneMatrix() = default;

  void fill(detail::Operand<T> value) { detail::change_matrix(ir::Op::matrix_fill, {matrix_, value.value}, value.at); }

  // Loads the matrix from the elements that start at `from[first]`. `stride` is the distance between rows or, in
  // column-major order, between columns. Each element is cast to T, and is bounds-checked as `from[i]` would be.
  template <class Element>
  void load(const Array<Element>& from, detail::Index first, detail::Operand<u32> stride,
            MatrixOrder order = MatrixOrder::row_major) {
    static_assert(!detail::IsLine<Element>, "kiln: a matrix is loaded from an array of scalars");
    detail::move_matrix(ir::Op::matrix_load, matrix_, detail::Access::span(from), first, stride.value, order);
  }

  // Stores the matrix to an array. The arguments mean the same as for `load`.
  template <class Element>
  void store(const Array<Element>& to, detail::Index first, detail::Operand<u32> stride,
             MatrixOrder order = MatrixOrder::row_major) const {
    static_assert(!detail::IsLine<Element> && !std::is_const_v<Element>,
                  "kiln: a matrix is stored to a writable array of scalars");
    detail::move_matrix(ir::Op::matrix_store, matrix_, detail::Access::span(to), first, stride.value, order);
  }

  // Adds a * b to this accumulator. The device decides the order and the rounding of a float sum.
  template <class Input>
  void multiply_add(const PlaneMatrix<Input>& a, const PlaneMatrix<Input>& b, detail::SourceLine at = {}) {
    static_assert(can_accumulate(detail::kLaneType<Input>, detail::kLaneType<T>),
                  "kiln: an accumulator has its inputs' type, or a wider one of their kind");
    detail::change_matrix(ir::Op::matrix_multiply_add, {matrix_, a.matrix_, b.matrix_}, at);
  }

 private:
  template <class Other>
  friend class PlaneMatrix;

  detail::Value matrix_;
};

}  // namespace kiln
