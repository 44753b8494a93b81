#pragma once

#include <kiln/frontend/variable.hpp>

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

 private:
  friend detail::Access;

  detail::Span span_;
  u32 region_ = detail::current_region();
};

// An array that the units of a cube share. It starts unspecified. Without a line size, an array of lines takes that of
// the lines that are stored in it.
template <class T>
class Shared : public Array<T> {
 public:
  explicit Shared(detail::WideInteger length, detail::SourceLine at = {})
      : Array<T>(declare(length, detail::IsLine<T> ? detail::kInferredLineSize : 1, at)) {}

  Shared(detail::WideInteger length, detail::WideInteger line_size, detail::SourceLine at = {})
    requires detail::IsLine<T>
      : Array<T>(declare(length, line_size, at)) {}

 private:
  static detail::Span declare(detail::WideInteger length, detail::WideInteger line_size, detail::SourceLine at) {
    return detail::declare_shared(detail::kLaneType<T>.scalar, length, line_size, at);
  }
};

// An array of each unit's own. It is zeroed each time that its declaration runs.
template <class T>
class Local : public Array<T> {
 public:
  explicit Local(detail::WideInteger length, detail::SourceLine at = {})
      : Array<T>(declare(length, detail::IsLine<T> ? detail::kInferredLineSize : 1, at)) {}

  Local(detail::WideInteger length, detail::WideInteger line_size, detail::SourceLine at = {})
    requires detail::IsLine<T>
      : Array<T>(declare(length, line_size, at)) {}

 private:
  static detail::Span declare(detail::WideInteger length, detail::WideInteger line_size, detail::SourceLine at) {
    return detail::declare_local(detail::kLaneType<T>.scalar, length, line_size, at);
  }
};

// An array whose elements are part of the kernel's code.
template <class T>
class ConstantTable : public Array<const T> {
  static_assert(detail::ElementType<T>, "kiln: a table holds scalars");

 public:
  ConstantTable(std::initializer_list<T> elements, detail::SourceLine at = {})
      : Array<const T>(declare(elements, at)) {}

  template <class Range>
    requires requires(const Range& range) { static_cast<T>(*std::begin(range)); }
  explicit ConstantTable(const Range& elements, detail::SourceLine at = {}) : Array<const T>(declare(elements, at)) {}

 private:
  template <class Range>
  static detail::Span declare(const Range& elements, detail::SourceLine at) {
    std::vector<ir::Bits> contents;
    for (const auto& element : elements) contents.push_back(detail::bits_of(static_cast<T>(element)));
    return detail::declare_table(detail::kScalarOf<T>, std::move(contents), at);
  }
};

template <class Range>
ConstantTable(const Range& elements) -> ConstantTable<std::remove_cvref_t<decltype(*std::begin(elements))>>;

}  // namespace kiln
