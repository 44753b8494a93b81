// The layouts that map their coordinates to those of another.
#include <kiln/frontend/divisor.hpp>
#include <kiln/frontend/layout_family.hpp>

#include <fmt/format.h>

#include "frontend/layouts/formulas.hpp"

namespace kiln::detail {
namespace {

// `inward` gives the inner layout's coordinates.
template <class Inward>
AnyLayout wrapping(const AnyLayout& inner, const Values& shape, const Inward& inward) {
  return {{shape, kSameLine},
          inner.line_size(),
          [=](const AnyCoords& coords) { return inner.to_source_pos(inward(coords)); },
          [=](const AnyCoords& coords) { return inner.is_in_bounds(inward(coords)); }};
}

}  // namespace

void register_permutation(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& axes) {
  if (const std::string fault = fault_in_axes(axes, inner.shape.size(), inner.line_size); !fault.empty())
    launcher.refuse(fault);
  for (const u64 axis : axes) launcher.add_key(axis, "axes");
}

LayoutSummary permuted(const LayoutSummary& inner, const TensorDims& axes) {
  std::array<u64, TensorDims::kMaxRank> sizes{};
  for (std::size_t dim = 0; dim < axes.size(); ++dim) sizes[dim] = inner.shape[axes[dim]];
  return {std::span(sizes).first(axes.size()), inner.line_size};
}

void register_slice(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& offset,
                    const TensorDims& shape) {
  const std::size_t rank = inner.shape.size();
  bool fits = offset.size() == rank && shape.size() == rank;
  for (std::size_t dim = 0; fits && dim < rank; ++dim)
    fits = offset[dim] <= inner.shape[dim] && shape[dim] <= inner.shape[dim] - offset[dim];
  if (!fits)
    launcher.refuse(fmt::format("a slice of {} from {} does not lie within {}", listed(shape), listed(offset),
                                listed(inner.shape)));
  if (rank > 0) {
    check_whole_lines(launcher, offset[rank - 1], inner.line_size, "the slice's last offset");
    check_whole_lines(launcher, shape[rank - 1], inner.line_size, "the slice's last size");
  }
  for (const u64 first : offset) launcher.add_extent(first);
  for (const u64 size : shape) launcher.add_extent(size);
}

AnyLayout trace_slice(ParameterReader& reader, const AnyLayout& inner) {
  const AnyCoords offset(read_extents(reader, inner.rank()), kSameLine);
  return inner.sliced(offset, {read_extents(reader, inner.rank()), kSameLine});
}

void register_broadcast(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& shape) {
  bool fits = inner.shape.size() <= shape.size();
  const std::size_t added = shape.size() - inner.shape.size();
  for (std::size_t dim = 0; fits && dim < inner.shape.size(); ++dim) {
    fits = inner.shape[dim] == 1 || inner.shape[dim] == shape[added + dim];
    launcher.add_key(inner.shape[dim] == 1, "broadcast dimensions");
  }
  if (!fits) launcher.refuse(fmt::format("{} cannot be broadcast to {}", listed(inner.shape), listed(shape)));
  launcher.add_key(shape.size(), "broadcast rank");
  for (const u64 size : shape) launcher.add_extent(size);
}

AnyLayout trace_broadcast(ParameterReader& reader, const AnyLayout& inner, const TensorDims& from, std::size_t rank) {
  return wrapping(inner, read_extents(reader, rank), [from, rank](const AnyCoords& coords) {
    Values values;
    for (std::size_t dim = 0; dim < from.size(); ++dim)
      values.push_back(from[dim] == 1 ? word(0, coords.line()) : coords.values(rank)[rank - from.size() + dim]);
    return AnyCoords(values, coords.line());
  });
}

void register_flat(KernelLauncher& launcher, const LayoutSummary& inner) {
  check_fits_u32(launcher, inner.shape.elements(), "the layout's number of elements");
  launcher.add_extent(inner.shape.elements());
  for (std::size_t dim = 1; dim < inner.shape.size(); ++dim)
    ArgumentFor<Divisor<>>(inner.shape[dim]).register_with(launcher);
}

AnyLayout trace_flat(ParameterReader& reader, const AnyLayout& inner) {
  const Values length = read_extents(reader, 1);
  std::vector<Divisor<>> sizes;
  for (std::size_t dim = 1; dim < inner.rank(); ++dim) sizes.push_back(reader.parameter<Divisor<>>(0));
  return wrapping(inner, length, [sizes, rank = inner.rank()](const AnyCoords& coords) {
    const SourceLine at = coords.line();
    Values values(rank);
    Value rest = convert(ir::Op::cast, ir::Scalar::u32, coords.values(1)[0], at);
    for (std::size_t dim = rank; dim-- > 1;) {
      values[dim] = Access::value(wrap<u32>(rest) % sizes[dim - 1], at);
      rest = Access::value(wrap<u32>(rest) / sizes[dim - 1], at);
    }
    if (rank > 0) values[0] = rest;
    return AnyCoords(values, at);
  });
}

}  // namespace kiln::detail
