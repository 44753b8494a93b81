#pragma once

#include <kiln/frontend/value.hpp>

#include <tuple>
#include <utility>
#include <vector>

namespace kiln {
namespace detail {

// One coordinate, converted to u32. A negative number wraps to a large one, and so is out of bounds.
struct Coordinate : Use {
  template <Number X>
  Coordinate(const X& number, SourceLine line = {})
      : Use{convert(ir::Op::cast, ir::Scalar::u32, Index(number, line).value, line), line} {
    if constexpr (HostInteger<X>) value = literal(ir::Scalar::u32, number, Fit::wrapping, line);
    static_assert(HostNumber<X> || sizeof(TypeOf<X>) <= sizeof(u32), "kiln: a coordinate has at most 32 bits");
  }
};

}  // namespace detail

// The coordinates of an element: a traced u32 for each dimension, outermost first. The rank is known during tracing,
// but is not part of the C++ type.
class AnyCoords {
 public:
  AnyCoords(std::initializer_list<detail::Coordinate> coordinates);
  AnyCoords(std::vector<detail::Value> values, detail::SourceLine at) : values_(std::move(values)), at_(at) {}

  [[nodiscard]] std::size_t rank() const { return values_.size(); }
  Val<u32> operator[](std::size_t dim) const;

  // These are for implementations of layouts. `line` returns the source line that made the coordinates. `values` throws
  // an `Error` that names that line unless the rank is `wanted`.
  [[nodiscard]] detail::SourceLine line() const { return at_; }
  const std::vector<detail::Value>& values(std::size_t wanted) const;

 private:
  std::vector<detail::Value> values_;
  detail::SourceLine at_;
};

// Coordinates whose rank the C++ compiler checks. They support structured bindings: `auto [row, column] = coords`.
template <std::size_t kRank, class = std::make_index_sequence<kRank>>
class Coords;

template <std::size_t kRank, std::size_t... kDim>
class Coords<kRank, std::index_sequence<kDim...>> : public AnyCoords {
 public:
  Coords(std::conditional_t<kDim == kRank, void, detail::Coordinate>... coordinates) : AnyCoords{coordinates...} {}

  template <detail::Number X>
    requires(kRank == 1)
  Coords(const X& coordinate, detail::SourceLine at = {}) : AnyCoords{detail::Coordinate(coordinate, at)} {}

  Coords(const AnyCoords& any) : AnyCoords(any.values(kRank), any.line()) {}

  template <std::size_t kIndex>
  [[nodiscard]] Val<u32> get() const {
    return (*this)[kIndex];
  }
};

}  // namespace kiln

// NOLINTBEGIN(*-std-namespace-modification): this is how a type takes part in structured bindings.
template <std::size_t kRank>
struct std::tuple_size<kiln::Coords<kRank>> : std::integral_constant<std::size_t, kRank> {};

template <std::size_t kIndex, std::size_t kRank>
struct std::tuple_element<kIndex, kiln::Coords<kRank>> : std::type_identity<kiln::Val<kiln::u32>> {};
// NOLINTEND(*-std-namespace-modification)
