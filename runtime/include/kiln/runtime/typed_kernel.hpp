#pragma once

#include <kiln/runtime/module.hpp>
#include <kiln/runtime/stream.hpp>

#include <array>
#include <optional>
#include <span>
#include <type_traits>

namespace kiln {

// The grid, the cube's size and the stream for one launch of a `TypedKernel`.
struct LaunchParams {
  CubeCount grid;
  CubeDim block;
  u32 shared_bytes = 0;            // Bytes of dynamic shared memory, for a kernel in CUDA or HIP.
  std::optional<Client> stream{};  // A `Stream`, or a client that captures. The default is the module's client.
};

namespace detail {

template <class T>
inline constexpr bool kIsBuffer = false;
template <class T>
inline constexpr bool kIsBuffer<Buffer<T>> = true;

// Views such as `std::span` are excluded. They are trivially copyable, but they point to host memory.
template <class T>
concept PlainStruct = (std::is_class_v<T> || std::is_union_v<T>) && std::is_trivially_copyable_v<T> &&
                      !std::ranges::enable_borrowed_range<T>;

}  // namespace detail

// The parameter types that a `TypedKernel` accepts: a `Buffer` for a pointer, a number, an enum, or a struct that is
// copied as bytes.
template <class T>
concept KernelParameter =
    std::same_as<T, std::remove_cv_t<T>> && (detail::kIsBuffer<T> || std::is_enum_v<T> || detail::PlainStruct<T> ||
                                             (std::is_arithmetic_v<T> && sizeof(T) <= 8));

namespace runtime {

struct ParameterType {
  bool is_buffer;
  ir::Scalar scalar;  // Of a number or a buffer's elements; none for other types.
  u32 bytes;
};

template <class T>
inline constexpr ParameterType kParameterType{false, detail::kScalarOf<T>, sizeof(T)};
template <class T>
inline constexpr ParameterType kParameterType<Buffer<T>>{true, detail::kScalarOf<T>, sizeof(u64)};

// A `TypedKernel` without its types.
class EntryPoint {
 public:
  EntryPoint(const Module& module, std::string_view name, std::span<const ParameterType> types);
  EntryPoint(const EntryPoint&) = default;
  EntryPoint& operator=(const EntryPoint&) = default;
  ~EntryPoint() = default;

  template <class T>
  static const void* address_of(const T& argument) {
    if constexpr (detail::kIsBuffer<T>) {
      return &argument.memory_;
    } else {
      return std::addressof(argument);
    }
  }

  void launch(const LaunchParams& params, std::span<const void* const> arguments, detail::SourceLine at,
              bool is_awaited = false) const;

  // `stream` is the one in `params`.
  void launch_and_wait(const Stream& stream, const LaunchParams& params, std::span<const void* const> arguments,
                       detail::SourceLine at) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace runtime

template <class... Args>
class Launcher;

// One kernel of a `Module`. `Args` are its parameter types, so the C++ compiler checks the arguments of each launch.
template <class... Args>
class TypedKernel {
  static_assert(
      (KernelParameter<Args> && ...),
      "kiln: a TypedKernel takes Buffer<T> for a pointer, and numbers, enums and trivially copyable structs by value");

 public:
  // Throws an `Error` unless the module has such a kernel, with these parameters.
  TypedKernel(const Module& module, std::string_view name)
      : entry_(module, name, std::array<runtime::ParameterType, sizeof...(Args)>{runtime::kParameterType<Args>...}) {}

  // Enqueues the kernel. Its buffers live until it has run.
  void launch(const LaunchParams& params, const Args&... arguments, detail::SourceLine at = {}) const {
    entry_.launch(params, addresses_of(arguments...), at);
  }

 private:
  friend Launcher<Args...>;

  static std::array<const void*, sizeof...(Args)> addresses_of(const Args&... arguments) {
    return {runtime::EntryPoint::address_of(arguments)...};
  }

  runtime::EntryPoint entry_;
};

}  // namespace kiln
