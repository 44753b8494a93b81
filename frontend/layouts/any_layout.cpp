#include <kiln/frontend/view.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/layouts/formulas.hpp"

namespace kiln {

using detail::apply;
using detail::Values;
using ir::Op;

AnyCoords::AnyCoords(std::initializer_list<detail::Coordinate> coordinates)
    : at_(coordinates.size() == 0 ? detail::kSameLine : coordinates.begin()->at) {
  for (const detail::Coordinate& coordinate : coordinates) values_.push_back(coordinate.value);
}

Val<u32> AnyCoords::operator[](std::size_t dim) const {
  if (dim >= rank()) detail::refuse(at_, fmt::format("coordinates of rank {} have no dimension {}", rank(), dim));
  return detail::wrap<u32>(values_[dim]);
}

const Values& AnyCoords::values(std::size_t wanted) const {
  if (rank() != wanted) detail::refuse(at_, fmt::format("this needs coordinates of rank {}, not {}", wanted, rank()));
  return values_;
}

Val<u32> AnyLayout::to_source_pos(const AnyCoords& coords) const {
  return position_({coords.values(rank()), coords.line()});
}

Val<bool> AnyLayout::is_in_bounds(const AnyCoords& coords) const {
  const detail::SourceLine at = coords.line();
  const Values& values = coords.values(rank());
  detail::Value inside = detail::constant(ir::Scalar::boolean, 1, at);
  for (std::size_t dim = 0; dim < rank(); ++dim)
    inside = apply(Op::bit_and, {inside, apply(Op::lt, {values[dim], shape_.values(rank())[dim]}, at)}, at);
  if (test_) inside = apply(Op::bit_and, {inside, detail::Access::value(test_(coords), at)}, at);
  return detail::wrap<bool>(inside);
}

AnyLayout AnyLayout::permuted(const TensorDims& axes, detail::SourceLine at) const {
  if (const std::string fault = detail::fault_in_axes(axes, rank(), line_size_); !fault.empty())
    detail::refuse(at, fault);
  Values shape;
  for (const u64 axis : axes) shape.push_back(shape_.values(rank())[axis]);
  const auto inward = [axes](const AnyCoords& coords) {
    Values values(axes.size());
    for (std::size_t dim = 0; dim < axes.size(); ++dim) values[axes[dim]] = coords.values(axes.size())[dim];
    return AnyCoords(values, coords.line());
  };
  Test test;
  if (test_) test = [inward, inner = test_](const AnyCoords& coords) { return inner(inward(coords)); };
  return {{shape, at},
          line_size_,
          [inward, inner = position_](const AnyCoords& coords) { return inner(inward(coords)); },
          test};
}

AnyLayout AnyLayout::sliced(const AnyCoords& offset, const AnyCoords& shape) const {
  const auto inward = [first = offset.values(rank())](const AnyCoords& coords) {
    Values values = coords.values(first.size());
    for (std::size_t dim = 0; dim < first.size(); ++dim)
      values[dim] = apply(Op::add, {values[dim], first[dim]}, coords.line());
    return AnyCoords(values, coords.line());
  };
  return {{shape.values(rank()), shape.line()},
          line_size_,
          [inward, inner = position_](const AnyCoords& coords) { return inner(inward(coords)); },
          [inward, inner = *this](const AnyCoords& coords) { return inner.is_in_bounds(inward(coords)); }};
}

namespace detail {

Value read_extent(ParameterReader& reader, const std::string& name) {
  return Access::value(reader.extent(name).get(reader.launched_at()), kSameLine);
}

Values read_extents(ParameterReader& reader, std::size_t count) {
  Values values;
  while (values.size() < count) values.push_back(read_extent(reader));
  return values;
}

std::string listed(const TensorDims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::string fault_in_axes(const TensorDims& axes, std::size_t rank, u64 line_size) {
  const auto is_good = [&](u64 axis) { return axis < rank && std::ranges::count(axes, axis) == 1; };
  if (axes.size() != rank || !std::ranges::all_of(axes, is_good))
    return fmt::format("the axes {} do not name each of the layout's {} dimensions once", listed(axes), rank);
  if (line_size > 1 && axes[rank - 1] != rank - 1)
    return fmt::format("the axes {} move the last dimension, along which the lines lie", listed(axes));
  return {};
}

void check_whole_lines(const KernelLauncher& launcher, u64 number, u64 line_size, std::string_view what) {
  if (number % line_size != 0)
    launcher.refuse(fmt::format("{}, {}, is not a multiple of its line size, {}", what, number, line_size));
}

void check_fits_u32(const KernelLauncher& launcher, u64 number, std::string_view what) {
  if (number > UINT32_MAX)
    launcher.refuse(fmt::format("{}, {}, overflows u32; use a Tensor with u64 positions", what, number));
}

void check_view(const Span& span, const AnyLayout& layout, std::size_t rank, SourceLine at) {
  if (layout.rank() != rank)
    refuse(at, fmt::format("a view of rank {} cannot have a layout of rank {}", rank, layout.rank()));
  if (const u32 lanes = line_size(span.array, at); lanes != layout.line_size())
    refuse(at, fmt::format("the array has lines of {}, but the layout has lines of {}", lanes, layout.line_size()));
}

Place view_element(const Span& span, const AnyLayout& layout, const AnyCoords& coords) {
  const SourceLine at = coords.line();
  const Place place = element(span, {Access::value(layout.to_source_pos(coords), at), at});
  return only_if(place, {Access::value(layout.is_in_bounds(coords), at), at});
}

}  // namespace detail
}  // namespace kiln
