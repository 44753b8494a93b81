#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/runtime/fields.hpp>
#include <kiln/runtime/inline_vector.hpp>

#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace kiln::runtime {

// An XXH3-128 hash. It replaces long contents in a key, and is the same hash that the disk cache uses.
using Digest = std::array<u64, 2>;
Digest digest_of(const void* bytes, std::size_t size);

namespace key_traits {

template <class T, template <class...> class Template>
inline constexpr bool kIsInstance = false;
template <template <class...> class Template, class... Argument>
inline constexpr bool kIsInstance<Template<Argument...>, Template> = true;

template <class T>
concept Text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

// Whether a range is fully described by its elements. That cannot be assumed of a user's own range, or of a class
// derived from a container, since it may hold more: a matrix also has a shape.
template <class T>
inline constexpr bool kIsSequence = std::is_array_v<T> || kIsInstance<T, std::initializer_list>;
template <class Element, std::size_t kSize>
inline constexpr bool kIsSequence<std::array<Element, kSize>> = true;
template <class Element, std::size_t kSize>
inline constexpr bool kIsSequence<std::span<Element, kSize>> = true;
template <template <class...> class Container, class First, class... Rest>
  requires(std::is_same_v<Rest, typename Container<First, Rest...>::allocator_type> || ...)
inline constexpr bool kIsSequence<Container<First, Rest...>> = requires(Container<First, Rest...> all) { all.size(); };

// A value that is fully described by its bytes. `long double` is excluded because it has padding.
template <class T>
concept Plain = (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(u64)) || std::is_enum_v<T> || ir::kIsSmallFloat<T>;

}  // namespace key_traits

// The cache key that tells apart the compiled kernels of one name. `add` serialises a host value's contents into words.
// It never uses the address of data, nor `==`, which equates 0.0 with -0.0 and would compare a stored view with memory
// that has since changed.
//
// If a type hides its contents, as a pointer does, the key is left incomplete. The launch then traces the kernel and
// completes the key with a digest of the IR. That is slower, but correct for any type.
class KernelKey {
 public:
  void push_back(u64 word) { words_.push_back(word); }
  [[nodiscard]] std::span<const u64> span() const { return words_.span(); }

  template <class T>
  void add(const T& value) {
    using namespace key_traits;  // NOLINT(google-build-using-namespace)
    if constexpr (Plain<T>) {
      add_bytes(std::addressof(value), sizeof(T));
    } else if constexpr (Text<T>) {
      push_back(value.size());
      add_bytes(value.data(), value.size());
    } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
      add_function(reinterpret_cast<std::uintptr_t>(value));
    } else if constexpr (kIsSequence<T>) {
      add_elements(value);
    } else if constexpr (kIsInstance<T, std::optional>) {
      add(value.has_value());
      if (value) add(*value);
    } else if constexpr (kIsInstance<T, std::variant>) {
      add(value.index());
      std::visit([this](const auto& held) { this->add(held); }, value);
    } else if constexpr (kIsInstance<T, std::pair> || kIsInstance<T, std::tuple>) {
      std::apply([this](const auto&... part) { (this->add(part), ...); }, value);
    } else if constexpr (detail::FlatStruct<T>) {
      detail::visit_fields(value, [this](const auto&... field) { (this->add(field), ...); });
    } else if constexpr (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>) {
      add_object(value);
    } else {
      ++unseen_;
    }
  }

  // Returns how many values were left out of the key because their types hide their contents.
  [[nodiscard]] u32 unseen() const { return unseen_; }

  // Returns the addresses of the functions in the key. An address identifies code only while the shared object that
  // holds it stays loaded.
  [[nodiscard]] std::span<const std::uintptr_t> functions() const { return functions_.span(); }

 private:
  // Longer contents go in as a digest, so that the key stays off the heap.
  static constexpr std::size_t kMaxWholeBytes = 256;

  void add_bytes(const void* bytes, std::size_t size) {
    for (std::size_t done = 0; done < size; done += sizeof(u64)) {
      u64 word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + done, size - done < sizeof word ? size - done : sizeof word);
      push_back(word);
    }
  }

  void add_contents(const void* bytes, std::size_t size) {
    if (size <= kMaxWholeBytes) return add_bytes(bytes, size);
    for (const u64 word : digest_of(bytes, size)) push_back(word);
  }

  void add_function(std::uintptr_t address) {
    push_back(address);
    if (address != 0) functions_.push_back(address);
  }

  template <class Range>
  void add_elements(const Range& range) {
    push_back(std::size(range));
    if constexpr (requires { requires key_traits::Plain<std::remove_cvref_t<decltype(*std::data(range))>>; }) {
      add_contents(std::data(range), std::size(range) * sizeof *std::data(range));
    } else {
      for (const auto& element : range) add(element);
    }
  }

  // Adds a type whose members cannot be enumerated. Its bytes describe it fully, unless some of them may be a pointer.
  template <class T>
  void add_object(const T& value) {
    if constexpr (!std::is_empty_v<T>) {
      alignas(T) std::array<std::byte, sizeof(T)> bytes;  // NOLINT(*-member-init)
      std::memcpy(bytes.data(), static_cast<const void*>(std::addressof(value)), sizeof(T));
#if __has_builtin(__builtin_clear_padding)
      __builtin_clear_padding(reinterpret_cast<T*>(bytes.data()));
#endif
      const bool may_point = has_possible_address(bytes, alignof(T));
      add(may_point);
      if (may_point) {
        ++unseen_;
      } else {
        add_contents(bytes.data(), sizeof(T));
      }
    }
  }

  static bool has_possible_address(std::span<const std::byte> bytes, std::size_t alignment);

  detail::InlineVector<u64, 256> words_;
  detail::InlineVector<std::uintptr_t, 16> functions_;
  u32 unseen_ = 0;
};

}  // namespace kiln::runtime
