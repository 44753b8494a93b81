#pragma once

#include <kiln/frontend/layout_family.hpp>

#include <variant>

namespace kiln {
namespace detail {

void check_view(const Span& span, const AnyLayout& layout, std::size_t rank, SourceLine at);
Place view_element(const Span& span, const AnyLayout& layout, const AnyCoords& coords);

// The launch argument for a `View`: either `{buffer, layout}`, or a tensor, whose shape and strides give the layout.
template <class T>
class ViewArgument {
 public:
  ViewArgument(Buffer<T> buffer, LayoutArgument layout) : buffer_(std::move(buffer)), layout_(layout) {}
  ViewArgument(const TensorHandle<T>& tensor) : ViewArgument(lines(tensor, 1)) {}
  ViewArgument(const TensorLines<T>& given)
      : buffer_(given.tensor.buffer), layout_(StridedLayoutLaunch::from_handle(given.tensor, given.line_size)) {}

  [[nodiscard]] LayoutArgument layout() const {
    return std::visit([](const auto& held) { return LayoutArgument(held); }, layout_);
  }

  void register_with(KernelLauncher& launcher) const { launcher.add_buffer(buffer_, layout().register_with(launcher)); }

 private:
  Buffer<T> buffer_;
  std::variant<LayoutArgument, StridedLayoutLaunch> layout_;
};

}  // namespace detail

// An array that is indexed by coordinates through a layout: `view[{row, column}]`. Outside the layout's shape, a read
// gives zero and a write does nothing. `Position` is `Coords<rank>` to fix the rank in the C++ type, or `AnyCoords` to
// take it from the layout.
template <class T, class Position = AnyCoords>
class View {
  static_assert(std::is_base_of_v<AnyCoords, Position>, "kiln: a View is indexed by Coords<rank> or AnyCoords");

 public:
  View(const Array<T>& array, AnyLayout layout, detail::SourceLine at = {})
      : array_(array), layout_(std::move(layout)) {
    if constexpr (std::is_same_v<Position, AnyCoords>) {
      detail::check_view(detail::Access::span(array), layout_, layout_.rank(), at);
    } else {
      detail::check_view(detail::Access::span(array), layout_, std::tuple_size_v<Position>, at);
    }
  }

  template <class Writable>
    requires std::is_same_v<const Writable, T>
  View(const View<Writable, Position>& other) : array_(other.array()), layout_(other.layout()) {}

  View(const View&) = default;
  View& operator=(const View&) = delete;
  ~View() = default;

  detail::Element<T> operator[](const Position& coords) const {
    return {detail::view_element(detail::Access::span(array_), layout_, coords), coords.line()};
  }

  [[nodiscard]] Val<bool> is_in_bounds(const Position& coords) const { return layout_.is_in_bounds(coords); }
  [[nodiscard]] Position shape() const { return layout_.shape(); }
  [[nodiscard]] const AnyLayout& layout() const { return layout_; }
  [[nodiscard]] const Array<T>& array() const { return array_; }

  // These return views of the same array; see `AnyLayout::sliced` and `AnyLayout::permuted`.
  [[nodiscard]] View sliced(const Position& offset, const Position& shape) const {
    return {array_, layout_.sliced(offset, shape), offset.line()};
  }
  [[nodiscard]] View permuted(const TensorDims& axes, detail::SourceLine at = {}) const {
    return {array_, layout_.permuted(axes, at), at};
  }

 private:
  Array<T> array_;
  AnyLayout layout_;
};

template <class T, class Position>
struct ParameterTraits<View<T, Position>> {
  using Argument = detail::ViewArgument<detail::LaneOf<T>>;

  static View<T, Position> trace(ParameterReader& reader, const Argument& argument) {
    AnyLayout layout = argument.layout().trace(reader);
    return {reader.array<T>(), std::move(layout), reader.launched_at()};
  }
};

}  // namespace kiln
