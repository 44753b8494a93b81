#pragma once

#include <kiln/runtime/client.hpp>
#include <kiln/support/isolated.hpp>

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace kiln {

// One argument of a `DynamicKernel`: a buffer, a number, or a copy of any other launch argument. Only the last kind
// allocates.
class DynamicArgument {
 public:
  // NOLINTBEGIN(*-explicit-constructor)
  DynamicArgument(runtime::AnyBuffer buffer) : buffer_(std::move(buffer)) {}

  template <class T>
  DynamicArgument(const Buffer<T>& buffer) : buffer_(runtime::untyped(buffer)) {}

  // The launch converts a number to its parameter's type. An integer must fit, and a float cannot become an integer.
  template <detail::HostNumber Number>
  DynamicArgument(Number number) {
    if constexpr (detail::HostInteger<Number>) {
      const detail::WideInteger wide(number);
      add_ = wide.negative ? scalar(static_cast<i64>(wide.bits)) : scalar(wide.bits);
    } else if constexpr (detail::ElementType<Number>) {
      add_ = scalar(number);
    } else {
      add_ = scalar(support::in_default_float_mode(number, [](Number wide) { return static_cast<f64>(wide); }));
    }
  }

  template <ArgSettings Other>
  DynamicArgument(const Other& other) : add_([other](KernelLauncher& launcher) { other.register_with(launcher); }) {}
  // NOLINTEND(*-explicit-constructor)

 private:
  friend class DynamicKernel;
  using Adder = std::function<void(KernelLauncher&)>;

  template <class T>
  static Adder scalar(T value) {
    return [value](KernelLauncher& launcher) { launcher.add_scalar(value); };
  }

  runtime::AnyBuffer buffer_;
  Adder add_;  // Empty for a buffer.
};

// A shared handle to a kernel whose parameter list is known only at run time, so each launch checks its arguments. It
// comes from `.kir` text or from a `KernelBuilder`, and can be launched on any client.
class DynamicKernel {
 public:
  // These read a kernel from a `.kir` file, or from its text. A mistake in the text throws an `Error` that starts with
  // `path:line:column: `.
  static DynamicKernel load(const std::string& path);
  static DynamicKernel parse(std::string_view text, std::string_view path = "<text>");

  // Moving a handle copies it, so that no handle is ever empty.
  DynamicKernel(const DynamicKernel&) = default;
  DynamicKernel& operator=(const DynamicKernel&) = default;
  ~DynamicKernel() = default;

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] CubeDim cube_dim() const;
  [[nodiscard]] const std::string& kir() const;

  // Enqueues a launch, after compiling the kernel if the client has not cached it.
  void launch(const Client& client, CubeCount cube_count, std::span<const DynamicArgument> arguments,
              detail::SourceLine at = {}) const;

  void launch(const Client& client, CubeCount cube_count, std::initializer_list<DynamicArgument> arguments,
              detail::SourceLine at = {}) const {
    launch(client, cube_count, std::span(arguments), at);
  }

  // Compiles the kernel with `compiler`, without launching it. By default, nothing is assumed about its buffers.
  template <Compiler C>
  [[nodiscard]] CompiledKernel<C> compile(const C& compiler,
                                          const Specialisation& assumed = {.large_buffers = true}) const {
    return support::isolated(0, [&] { return compiler.compile(function(), assumed); });
  }

 private:
  friend class KernelBuilder;
  class Source;  // NOLINT(*-virtual-class-destructor): it is final.

  // Neither function has been prepared yet. `for_checking` is the version that the `check` device runs.
  DynamicKernel(ir::Function function, ir::Function for_checking);

  [[nodiscard]] const ir::Function& function() const;

  std::shared_ptr<const Source> source_;
};

}  // namespace kiln
