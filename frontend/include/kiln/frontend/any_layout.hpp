#pragma once

#include <kiln/frontend/coords.hpp>
#include <kiln/frontend/parameter.hpp>
#include <kiln/runtime/tensor_handle.hpp>

#include <functional>

namespace kiln {

class SimpleLayout;

// A layout of any kind, as a kernel sees it: a function from an element's coordinates to its index in an array. It is
// type-erased, so one kernel can take strided, tiled and user-defined layouts. As a kernel's parameter, it accepts any
// `LayoutLaunch`.
class AnyLayout {
 public:
  using Position = std::function<Val<u32>(const AnyCoords&)>;
  using Test = std::function<Val<bool>(const AnyCoords&)>;

  // `position` maps coordinates to an index that counts lines. Coordinates are in bounds if they lie within `shape` and
  // also pass `test`, if one is given.
  AnyLayout(AnyCoords shape, u32 line_size, Position position, Test test = {})
      : shape_(std::move(shape)), line_size_(line_size), position_(std::move(position)), test_(std::move(test)) {}

  AnyLayout(const SimpleLayout& simple, detail::SourceLine at = {});

  [[nodiscard]] std::size_t rank() const { return shape_.rank(); }
  [[nodiscard]] const AnyCoords& shape() const { return shape_; }
  [[nodiscard]] u32 line_size() const { return line_size_; }

  // Returns the index of the line that holds the element at `coords`. The coordinates count elements, not lines.
  [[nodiscard]] Val<u32> to_source_pos(const AnyCoords& coords) const;
  [[nodiscard]] Val<bool> is_in_bounds(const AnyCoords& coords) const;

  // Returns a layout whose dimension i is dimension `axes[i]` of this one.
  [[nodiscard]] AnyLayout permuted(const TensorDims& axes, detail::SourceLine at = {}) const;

  // Returns a layout for the box of size `shape` that starts at `offset`. Any part of the box that lies outside this
  // layout is out of bounds, so the box may overhang an edge and an offset may be negative.
  [[nodiscard]] AnyLayout sliced(const AnyCoords& offset, const AnyCoords& shape) const;

 private:
  AnyCoords shape_;
  u32 line_size_;
  Position position_;
  Test test_;
};

// The shape and line size of a layout, as the host knows them at a launch.
struct LayoutSummary {
  TensorDims shape;
  u64 line_size = 1;
};

// The launch argument for an `AnyLayout` parameter. Its `trace` must read back from the `ParameterReader` what its
// `register_with` gave to the `KernelLauncher`, in the same order.
template <class L>
concept LayoutLaunch = ArgSettings<L> && requires(const L& launch, ParameterReader& reader) {
  { launch.summary() } -> std::same_as<LayoutSummary>;
  { launch.trace(reader) } -> std::same_as<AnyLayout>;
};

namespace detail {

// A type-erased reference to the caller's `LayoutLaunch`. The type of that object is part of the kernel's cache key.
class LayoutArgument {
 public:
  template <LayoutLaunch L>
  LayoutArgument(const L& launch)
      : launch_(&launch),
        register_([](const void* own, KernelLauncher& launcher) {
          static_cast<const L*>(own)->register_with(launcher);
          return static_cast<const L*>(own)->summary().line_size;
        }),
        trace_([](const void* own, ParameterReader& reader) { return static_cast<const L*>(own)->trace(reader); }) {}

  // Registers the layout with the launcher, and returns its line size.
  u64 register_with(KernelLauncher& launcher) const {
    launcher.add_key(trace_, "kind of layout");
    return register_(launch_, launcher);
  }

  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const { return trace_(launch_, reader); }

 private:
  const void* launch_;
  u64 (*register_)(const void*, KernelLauncher&);
  AnyLayout (*trace_)(const void*, ParameterReader&);
};

}  // namespace detail

template <>
struct ParameterTraits<AnyLayout> {
  using Argument = detail::LayoutArgument;
  static AnyLayout trace(ParameterReader& reader, const Argument& argument) { return argument.trace(reader); }
};

}  // namespace kiln
