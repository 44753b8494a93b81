#pragma once

#include <kiln/frontend/variable.hpp>

#include <utility>

namespace kiln {

// A kernel's handle to a buffer, to a shared or local array, or to a slice of one. Copying the handle does not copy the
// elements, and an `Array<const T>` is read-only. An out-of-bounds read gives zero and an out-of-bounds write does
// nothing, unless the kernel has `Bounds::unchecked`.
template <class T>
class Array {
  static_assert(detail::ValueType<T>, "kiln: an array holds an element type, or a Line of one");

 public:
  Array(const Array& other) : span_(other.span_) {}

  template <class Writable>
    requires std::is_same_v<const Writable, T>
  Array(const Array<Writable>& other) : span_(detail::Access::span(other)) {}

  ~Array() = default;

  // Makes this handle refer to another array. The assignment happens once, during tracing, and cannot depend on a
  // run-time condition. It is therefore an error inside a traced branch or loop if the handle was declared outside it.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Array& operator=(const Array& other) {
    detail::check_reassignment(region_);
    span_ = other.span_;
    return *this;
  }

  // Loads the element at `index`, which may have any integer type. `a[i] = x` and `a[i] += x` store to it.
  detail::Element<T> operator[](detail::Index index) const { return {detail::element(span_, index), index.at}; }

  // Returns the number of elements or, for an array of lines, the number of lines.
  template <class Size = u32>
  [[nodiscard]] Val<Size> len(detail::SourceLine at = {}) const {
    detail::check_domain<ir::Op::length, Size>();
    return detail::wrap<Size>(detail::length_of(span_, detail::kScalarOf<Size>, at));
  }

  // Returns the number of lanes in each element, as a host number.
  [[nodiscard]] u32 line_size(detail::SourceLine at = {}) const { return detail::line_size(span_.array, at); }

  // Returns a handle to the elements [begin, end), clipped to this array's length.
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

// The base of `Shared` and `Local`, which can be moved but not copied. They look like containers, so a reader would
// expect a copy to be a second array, when it would only be a second handle to the same one.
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

  // The copy operations fail with a static_assert. If they were deleted, the error would be buried in the templates of
  // the standard containers.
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

// An array in shared memory, which all units of a cube see: `Shared<f32> tile(256)`. Its length is a host number, and
// its initial contents are unspecified. A `Shared<Line<T>>` that is declared without a line size takes the size of the
// lines that are stored in it.
template <class T>
class Shared : public detail::DeclaredArray<T, detail::Owner::cube> {
 public:
  using detail::DeclaredArray<T, detail::Owner::cube>::DeclaredArray;
};

// An array that is private to each unit: `Local<f32> sums(8)`. It is zeroed each time that its declaration runs.
template <class T>
class Local : public detail::DeclaredArray<T, detail::Owner::unit> {
 public:
  using detail::DeclaredArray<T, detail::Owner::unit>::DeclaredArray;
};

// A read-only array whose elements are compiled into the kernel: `ConstantTable<u32> primes{2, 3, 5}`. An element that
// would not keep its value in T is an error.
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
