#pragma once

#include <kiln/frontend/coords.hpp>
#include <kiln/frontend/parameter.hpp>
#include <kiln/runtime/tensor_handle.hpp>

#include <functional>

namespace kiln {

class SimpleLayout;

// Says where in an array the element at some coordinates is. Any layout can stand behind it, a user's own too.
class AnyLayout {
 public:
  using Position = std::function<Val<u32>(const AnyCoords&)>;
  using Test = std::function<Val<bool>(const AnyCoords&)>;

  // `position` gives an index in lines. Coordinates are in bounds if they are within the shape, and pass `test` if it
  // is set.
  AnyLayout(AnyCoords shape, u32 line_size, Position position, Test test = {})
      : shape_(std::move(shape)), line_size_(line_size), position_(std::move(position)), test_(std::move(test)) {}

  AnyLayout(const SimpleLayout& simple, detail::SourceLine at = {});

  [[nodiscard]] std::size_t rank() const { return shape_.rank(); }
  [[nodiscard]] const AnyCoords& shape() const { return shape_; }
  [[nodiscard]] u32 line_size() const { return line_size_; }

  // Coordinates count elements. This gives the line that holds one.
  [[nodiscard]] Val<u32> to_source_pos(const AnyCoords& coords) const;
  [[nodiscard]] Val<bool> is_in_bounds(const AnyCoords& coords) const;

  // Dimension i of the result is `axes[i]` of this one.
  [[nodiscard]] AnyLayout permuted(const TensorDims& axes, detail::SourceLine at = {}) const;

  // A box of `shape` from `offset`. What lies outside this layout is out of bounds, so an offset may be negative.
  [[nodiscard]] AnyLayout sliced(const AnyCoords& offset, const AnyCoords& shape) const;

 private:
  AnyCoords shape_;
  u32 line_size_;
  Position position_;
  Test test_;
};

// What the host knows of a layout.
struct LayoutSummary {
  TensorDims shape;
  u64 line_size = 1;
};

// An argument for an `AnyLayout`. `trace` takes what `register_with` gave, in order.
template <class L>
concept LayoutLaunch = ArgSettings<L> && requires(const L& launch, ParameterReader& reader) {
  { launch.summary() } -> std::same_as<LayoutSummary>;
  { launch.trace(reader) } -> std::same_as<AnyLayout>;
};

namespace detail {

// Refers to the caller's layout, whose type is part of the kernel's key.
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

  // Gives the line size.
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
