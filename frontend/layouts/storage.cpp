// The layouts that place elements in memory.
#include <kiln/frontend/layout_family.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "frontend/layouts/formulas.hpp"
#include "ir/limits.hpp"

namespace kiln {
namespace {

using detail::apply;
using detail::listed;
using detail::Value;
using detail::Values;
using detail::word;
using ir::Op;

constexpr const char* kLineSize = "layout's line size";

// The last dimension whose stride is 1, or the rank. The CPU loads consecutive elements only where it knows of them.
std::size_t dense_dim(const TensorDims& strides) {
  for (std::size_t dim = strides.size(); dim-- > 0;) {
    if (strides[dim] == 1) return dim;
  }
  return strides.size();
}

bool has_whole_lines(const TensorDims& shape, const TensorDims& strides, u64 line_size) {
  const std::size_t rank = shape.size();
  if (line_size == 1) return true;
  if (rank == 0 || strides.size() != rank || strides[rank - 1] != 1 || shape[rank - 1] % line_size != 0) return false;
  for (std::size_t dim = 0; dim + 1 < rank; ++dim) {
    if (shape[dim] > 1 && strides[dim] % line_size != 0) return false;
  }
  return true;
}

Val<u32> in_lines(Value element, u64 line_size, detail::SourceLine at) {
  return detail::wrap<u32>(apply(Op::div, {element, word(line_size, at)}, at));
}

u64 tiles_along(const TiledLayoutLaunch& layout, std::size_t dim) {
  return (layout.shape[dim] / layout.tile[dim]) + (layout.shape[dim] % layout.tile[dim] != 0 ? 1 : 0);
}

std::string fault_in_tile(const TiledLayoutLaunch& layout) {
  if (layout.tile.size() == layout.shape.size() && layout.tile.size() > 0 && layout.tile.elements() > 0) return {};
  return fmt::format("the tile {} needs a size above 0 for each dimension of {}", listed(layout.tile),
                     listed(layout.shape));
}

}  // namespace

void SimpleLayoutLaunch::register_with(KernelLauncher& launcher) const {
  detail::check_line_size(launcher, line_size);
  detail::check_whole_lines(launcher, len, line_size, "the layout's length");
  launcher.add_extent(len);
  launcher.add_key(line_size, kLineSize);
}

SimpleLayoutLaunch SimpleLayoutLaunch::from_dense(const TensorDims& shape, const TensorDims& strides, u64 line_size) {
  if (!detail::is_dense(shape, strides)) {
    throw Error(fmt::format("a SimpleLayout needs a dense tensor, and one of shape {} and strides {} is not",
                            listed(shape), listed(strides)));
  }
  return from_shape(shape, line_size);
}

AnyLayout SimpleLayoutLaunch::trace(ParameterReader& reader) const {
  return {reader.parameter<SimpleLayout>(*this), reader.launched_at()};
}

AnyLayout::AnyLayout(const SimpleLayout& simple, detail::SourceLine at)
    : AnyLayout({detail::Coordinate(simple.shape(at), at)}, simple.line_size(),
                [simple](const AnyCoords& coords) { return simple.to_source_pos(coords[0], coords.line()); }) {}

void StridedLayoutLaunch::register_with(KernelLauncher& launcher) const {
  const auto refuse = [&](std::string_view why) {
    launcher.refuse(fmt::format("a layout of shape {} and strides {} {}", listed(shape), listed(strides), why));
  };
  detail::check_line_size(launcher, line_size);
  if (shape.size() != strides.size()) refuse("needs one stride for each dimension");
  if (!has_whole_lines(shape, strides, line_size)) refuse(fmt::format("cannot be cut into lines of {}", line_size));
  u64 last = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    detail::check_fits_u32(launcher, shape[dim], "the layout's size");
    if (shape[dim] > 1) detail::check_fits_u32(launcher, strides[dim], "the layout's stride");
    if (shape[dim] > 1) last += (shape[dim] - 1) * strides[dim];
    detail::check_fits_u32(launcher, last, "the layout's last position");
    launcher.add_extent(shape[dim]);
  }
  for (std::size_t dim = 0; dim < shape.size(); ++dim) launcher.add_extent(shape[dim] > 1 ? strides[dim] : 0);
  launcher.add_key(shape.size(), "rank");
  launcher.add_key(dense_dim(strides), "dense dimension");
  launcher.add_key(line_size, kLineSize);
}

AnyLayout StridedLayoutLaunch::trace(ParameterReader& reader) const {
  const Values sizes = detail::read_extents(reader, shape.size());
  const std::size_t dense = dense_dim(strides);
  Values steps;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    // The kernel takes the dense stride for 1. By this name, an exported package knows to refuse any other.
    steps.push_back(detail::read_extent(reader, dim == dense ? "dense_stride" : ""));
  }
  const auto position = [steps, dense, lanes = line_size](const AnyCoords& coords) {
    const detail::SourceLine at = coords.line();
    Value element = word(0, at);
    for (std::size_t dim = 0; dim < steps.size(); ++dim) {
      const Value own = coords.values(steps.size())[dim];
      element = apply(Op::add, {element, dim == dense ? own : apply(Op::mul, {own, steps[dim]}, at)}, at);
    }
    return in_lines(element, lanes, at);
  };
  return {{sizes, detail::kSameLine}, static_cast<u32>(line_size), position};
}

u64 TiledLayoutLaunch::elements() const {
  if (const std::string fault = fault_in_tile(*this); !fault.empty()) throw Error(fault);
  u64 count = tile.elements();
  for (std::size_t dim = 0; dim < shape.size(); ++dim) count = TensorDims{count, tiles_along(*this, dim)}.elements();
  return count;
}

void TiledLayoutLaunch::register_with(KernelLauncher& launcher) const {
  detail::check_line_size(launcher, line_size);
  if (const std::string fault = fault_in_tile(*this); !fault.empty()) launcher.refuse(fault);
  detail::check_whole_lines(launcher, shape[shape.size() - 1], line_size, "the layout's last size");
  detail::check_whole_lines(launcher, tile[tile.size() - 1], line_size, "the tile's last size");
  detail::check_fits_u32(launcher, std::max(elements(), tile.elements()), "the layout's number of elements");
  for (const u64 size : shape) launcher.add_extent(size);
  for (std::size_t dim = 0; dim < shape.size(); ++dim) launcher.add_extent(tiles_along(*this, dim));
  launcher.add_key(tile.size(), "rank");
  for (const u64 size : tile) launcher.add_key(size, "tile");
  launcher.add_key(line_size, kLineSize);
}

AnyLayout TiledLayoutLaunch::trace(ParameterReader& reader) const {
  const Values sizes = detail::read_extents(reader, shape.size());
  const auto position = [counts = detail::read_extents(reader, shape.size()), sides = tile,
                         lanes = line_size](const AnyCoords& coords) {
    const detail::SourceLine at = coords.line();
    const auto step_in = [&](Value outer, Value size, Value inner) {
      return apply(Op::add, {apply(Op::mul, {outer, size}, at), inner}, at);
    };
    Value which = word(0, at);
    Value within = which;
    for (std::size_t dim = 0; dim < sides.size(); ++dim) {
      const Value own = coords.values(sides.size())[dim];
      const Value side = word(sides[dim], at);
      which = step_in(which, counts[dim], apply(Op::div, {own, side}, at));
      within = step_in(within, side, apply(Op::rem, {own, side}, at));
    }
    return in_lines(step_in(which, word(sides.elements(), at), within), lanes, at);
  };
  return {{sizes, detail::kSameLine}, static_cast<u32>(line_size), position};
}

u64 detail::widest_line_size(const TensorDims& shape, const TensorDims& strides, u64 buffer_size, u64 most) {
  u64 size = std::bit_floor(std::clamp<u64>(most, 1, ir::kMaxLineSize));
  while (buffer_size % size != 0 || !has_whole_lines(shape, strides, size)) size /= 2;
  return size;
}

}  // namespace kiln
