#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace kiln::detail {

// Whether the elements that an argument of this type refers to are gone at the end of the statement.
template <class Range>
inline constexpr bool kOwnsTemporaryElements =
    !std::is_lvalue_reference_v<Range> && !std::ranges::enable_borrowed_range<std::remove_cvref_t<Range>>;

// The host's side of a copy. It accepts whatever a `std::span<T>` does, and also notes whether the elements belong to a
// temporary.
template <class T>
struct HostRange {
  // NOLINTBEGIN(*-explicit-constructor, *-avoid-c-arrays)
  HostRange() = default;

  template <std::convertible_to<std::span<T>> Range>
  HostRange(Range&& range) : elements(std::forward<Range>(range)), is_temporary(kOwnsTemporaryElements<Range>) {}

  template <std::size_t kSize>
  HostRange(T (&&listed)[kSize]) : elements(listed), is_temporary(true) {}

  template <class Iterator, class SizeOrEnd>
    requires std::constructible_from<std::span<T>, Iterator, SizeOrEnd>
  HostRange(Iterator first, SizeOrEnd size_or_end) : elements(first, size_or_end) {}
  // NOLINTEND(*-explicit-constructor, *-avoid-c-arrays)

  std::span<T> elements;
  bool is_temporary = false;
};

// A `HostRange` that rejects temporaries, for a stream's copies, which go on after the statement has ended.
template <class T>
struct LastingHostRange : HostRange<T> {
  using HostRange<T>::HostRange;

  // NOLINTBEGIN(*-avoid-c-arrays)
  template <std::convertible_to<std::span<T>> Range>
    requires kOwnsTemporaryElements<Range>
  LastingHostRange(Range&&) = delete;  // kiln: a stream cannot copy a temporary; name it, and keep it until you wait

  template <std::size_t kSize>
  LastingHostRange(T (&&)[kSize]) =
      delete;  // kiln: a stream cannot copy a temporary; name it, and keep it until you wait
  // NOLINTEND(*-avoid-c-arrays)
};

}  // namespace kiln::detail
