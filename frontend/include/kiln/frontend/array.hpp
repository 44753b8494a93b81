#pragma once

#include <kiln/frontend/variable.hpp>

#include <utility>

namespace kiln {

// A handle to a buffer, to a shared or local array, or to a slice of one. Out of bounds, a read gives zero and a write
// does nothing.
template <class T>
class Array {
  static_assert(detail::ValueType<T>, "kiln: an array holds an element type, or a Line of one");

 public:
  Array(const Array& other) : span_(other.span_) {}

  template <class Writable>
    requires std::is_same_v<const Writable, T>
  Array(const Array<Writable>& other) : span_(detail::Access::span(other)) {}

  ~Array() = default;

  // Makes the handle name another array. That happens once, while tracing, so it is refused under a traced branch or
  // loop that the handle's declaration is outside of.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Array& operator=(const Array& other) {
    detail::check_reassignment(region_);
    span_ = other.span_;
    return *this;
  }

  detail::Element<T> operator[](detail::Index index) const { return {detail::element(span_, index), index.at}; }

  // Counts lines, in an array of lines.
  template <class Size = u32>
  [[nodiscard]] Val<Size> len(detail::SourceLine at = {}) const {
    detail::check_domain<ir::Op::length, Size>();
    return detail::wrap<Size>(detail::length_of(span_, detail::kScalarOf<Size>, at));
  }

  [[nodiscard]] u32 line_size(detail::SourceLine at = {}) const { return detail::line_size(span_.array, at); }

  // The elements [begin, end), or as many of them as there are.
  [[nodiscard]] Array slice(detail::Index begin, detail::Index end) const {
    return Array(detail::slice(span_, begin, end));
  }

 protected:
  explicit Array(const detail::Span& span) : span_(span) {}

  detail::Span release() noexcept { return std::exchange(span_, {}); }

 private:
  friend detail::Access;

  detail::Span span_;
  u32 region_ = detail::current_region();
};

namespace detail {

// An array that a kernel declares. It looks like a container, so a copy would be taken for a second array, when it
// would be a second handle to the same one. It can only be moved.
template <class T, Owner kOwner>
class DeclaredArray : public Array<T> {
 public:
  explicit DeclaredArray(WideInteger length, SourceLine at = {})
      : Array<T>(declare_array(kOwner, kLaneType<T>.scalar, length, IsLine<T> ? kInferredLineSize : 1, at)) {}
  DeclaredArray(WideInteger length, WideInteger line_size, SourceLine at = {})
    requires IsLine<T>
      : Array<T>(declare_array(kOwner, kLaneType<T>.scalar, length, line_size, at)) {}
  ~DeclaredArray() = default;

  DeclaredArray(DeclaredArray&& other) noexcept : Array<T>(other.release()) {}
  DeclaredArray& operator=(DeclaredArray&& other) {  // NOLINT(*-noexcept-move-*): a branch or a loop may refuse it.
    Array<T>::operator=(Access::make<Array<T>>(other.release()));
    return *this;
  }

  // These are not deleted, since the standard containers would bury that error.
  DeclaredArray(const DeclaredArray& other) : Array<T>(other) { refuse_copy(); }
  DeclaredArray& operator=(const DeclaredArray& /*other*/) {  // NOLINT(*-self-assignment)
    refuse_copy();
    return *this;
  }

 private:
  static void refuse_copy() {
    static_assert(kNever<T>,
                  "kiln: a Local or a Shared cannot be copied: take a reference or an Array, or declare another");
  }
};

}  // namespace detail

// An array that the units of a cube share. It starts unspecified. Without a line size, an array of lines takes that of
// the lines that are stored in it.
template <class T>
class Shared : public detail::DeclaredArray<T, detail::Owner::cube> {
 public:
  using detail::DeclaredArray<T, detail::Owner::cube>::DeclaredArray;
};

// An array of each unit's own. It is zeroed each time that its declaration runs.
template <class T>
class Local : public detail::DeclaredArray<T, detail::Owner::unit> {
 public:
  using detail::DeclaredArray<T, detail::Owner::unit>::DeclaredArray;
};

// An array whose elements are part of the kernel's code. Each must keep its value in T.
template <class T>
class ConstantTable : public Array<const T> {
  static_assert(detail::ElementType<T>, "kiln: a table holds scalars");

 public:
  ConstantTable(std::initializer_list<detail::HostValue> elements, detail::SourceLine at = {})
      : Array<const T>(declare(elements, at)) {}

  template <class Range>
    requires requires(const Range& range) { static_cast<T>(*std::begin(range)); }
  explicit ConstantTable(const Range& elements, detail::SourceLine at = {}) : Array<const T>(declare(elements, at)) {}

 private:
  template <class Range>
  static detail::Span declare(const Range& elements, detail::SourceLine at) {
    std::vector<ir::Bits> contents;
    for (const auto& element : elements)
      contents.push_back(detail::literal_bits(detail::kScalarOf<T>, number_of(element), detail::Fit::exact, at));
    return detail::declare_table(detail::kScalarOf<T>, std::move(contents), at);
  }

  template <class Element>
  static detail::HostValue number_of(const Element& element) {
    if constexpr (std::is_convertible_v<Element, detail::HostValue>) {
      return element;
    } else if constexpr (std::is_enum_v<Element>) {
      return static_cast<std::underlying_type_t<Element>>(element);
    } else {
      return static_cast<T>(element);
    }
  }
};

template <class T>
ConstantTable(std::initializer_list<T>) -> ConstantTable<T>;
template <class Range>
ConstantTable(const Range& elements) -> ConstantTable<std::remove_cvref_t<decltype(*std::begin(elements))>>;

}  // namespace kiln
