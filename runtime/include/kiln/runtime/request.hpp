#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/ir/options.hpp>
#include <kiln/runtime/cube_count.hpp>
#include <kiln/runtime/element_types.hpp>
#include <kiln/runtime/inline_vector.hpp>
#include <kiln/runtime/kernel_key.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace kiln {

class Client;

// Options for compiling a kernel: which float optimisations are allowed, and whether array accesses are bounds-checked.
struct KernelOptions {
  Math math = Math::standard;
  Bounds bounds = Bounds::checked;
  bool assertions = true;  // Whether `assert_` does anything.
};

namespace runtime {

class Allocation;
struct AnyBuffer;
class EntryPoint;

// A run of elements in a device's memory.
struct Memory {
  std::shared_ptr<Allocation> allocation;
  u64 offset = 0;  // In bytes.
  u64 size = 0;    // In scalars.
};

// One parameter of the IR function, as a launch supplies it.
struct Slot {
  enum class Kind { buffer, scalar, extent };

  Kind kind;
  ir::Type type;
  u32 argument;  // Which of the kernel's arguments registered it, counting from 1.
  u64 value;     // A scalar's or an extent's bits, or a buffer's index in `Request::buffers`.
};

// Says where one value lies in a kernel's key, so that KILN_LOG can report which value caused a recompilation.
struct KeyPart {
  enum class Kind { number, text, other };

  Kind kind;
  ir::Scalar scalar;  // The type, if the value is a number.
  u32 argument;       // 0 if the value identifies the kernel's code and not an argument.
  u32 first_word;
  u32 words;
  const char* label;  // What the value is, or null for a comptime value.
};

// Everything about one launch except its device and its grid. A typical request needs no heap memory.
struct Request {
  Request(std::string_view kernel_name, KernelOptions kernel_options, CubeDim cube, detail::SourceLine line)
      : name(kernel_name), options(kernel_options), cube_dim(cube), launched_at(line) {}

  // Adds a value to the key, and notes which argument it came from.
  template <class T>
  void add_key(const T& value, u32 argument, const char* label = nullptr) {
    const auto first = static_cast<u32>(key.span().size());
    key.add(value);
    if (key.unseen() > 0 && first_unseen_argument == 0) first_unseen_argument = argument;
    const KeyPart::Kind kind = key_traits::Text<T>                       ? KeyPart::Kind::text
                               : number_type_of<T>() != ir::Scalar::none ? KeyPart::Kind::number
                                                                         : KeyPart::Kind::other;
    key_parts.push_back(
        {kind, number_type_of<T>(), argument, first, static_cast<u32>(key.span().size()) - first, label});
  }

  // Throws an `Error` that names the launch's line and the kernel, and the argument unless that is 0.
  [[noreturn]] void refuse(u32 argument, std::string_view what) const;

  std::string_view name;
  KernelOptions options;
  CubeDim cube_dim;
  detail::SourceLine launched_at;
  u64 most_cached_bytes = UINT64_MAX;  // A larger buffer exceeds the caches. `launch` sets it from the device.
  detail::InlineVector<Slot, 128> slots;
  detail::InlineVector<Memory, 64> buffers;
  KernelKey key;
  detail::InlineVector<KeyPart, 256> key_parts;
  u32 first_unseen_argument = 0;  // The first argument whose contents are hidden from the key, or 0.

 private:
  template <class T>
  static constexpr ir::Scalar number_type_of() {
    if constexpr (std::is_enum_v<T>) {
      return detail::kScalarOf<std::underlying_type_t<T>>;
    } else {
      return detail::kScalarOf<T>;
    }
  }
};

// Builds the IR for a request whose kernel is not cached. The result has been through `ir::prepare`, and its parameters
// are the request's slots. Since it is cached, it may depend only on the request's name, options, cube dim, slot types
// and key.
class KernelSource {
 public:
  [[nodiscard]] virtual std::shared_ptr<const ir::Function> build(const Request& request) const = 0;

  // Builds the same kernel with `ir::prepare_for_checking` instead.
  [[nodiscard]] virtual std::shared_ptr<const ir::Function> build_for_checking(const Request& request) const = 0;

  // Traces the kernel again, so that the `check` device can compare the result with an earlier trace. Returns null if
  // the kernel is not traced from C++.
  [[nodiscard]] virtual std::shared_ptr<const ir::Function> retrace(const Request& /*request*/) const {
    return nullptr;
  }

 protected:
  KernelSource() = default;
  KernelSource(const KernelSource&) = default;
  KernelSource& operator=(const KernelSource&) = default;
  ~KernelSource() = default;
};

// Whether the program runs kernels on the `check` device: it has such a client, or KILN_DEVICE names that device.
bool is_checking();

// Throws an `Error` unless two traces of a kernel, each from `ir::prepare_for_checking`, are the same. This catches a
// kernel that depends on host state outside its arguments. Other devices trace only once, and would silently keep using
// the state of the first launch.
void check_same_trace(const ir::Function& first, const ir::Function& again);

// What the request's buffers allow a compiler to assume.
Specialisation specialise(const Request& request);

// Checks a request, finds or compiles its kernel, and enqueues it. This completes the request's key.
void launch(const Client& client, CubeCount cube_count, Request& request, const KernelSource& source);

}  // namespace runtime
}  // namespace kiln
