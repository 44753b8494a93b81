#pragma once

#include <kiln/frontend/parameter.hpp>
#include <kiln/runtime/client.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace kiln {
namespace detail {

// A kernel's name, in a form that a constexpr `Kernel` can hold. It copies a `std::string`, but only refers to a C
// string or a `std::string_view`.
class KernelName {
 public:
  constexpr KernelName(const char* text) : text_(text) {}
  constexpr KernelName(std::string_view text) : text_(text) {}
  KernelName(const std::string& text) : owned_(new std::string(text)), text_(*owned_) {}

  constexpr KernelName(const KernelName& other)
      : owned_(other.owned_ != nullptr ? new std::string(*other.owned_) : nullptr),
        text_(owned_ != nullptr ? std::string_view(*owned_) : other.text_) {}

  constexpr KernelName& operator=(KernelName other) {
    std::swap(owned_, other.owned_);
    std::swap(text_, other.text_);
    return *this;
  }

  constexpr ~KernelName() { delete owned_; }

  [[nodiscard]] constexpr std::string_view text() const { return text_; }

 private:
  std::string* owned_ = nullptr;  // No smart pointer is constexpr.
  std::string_view text_;
};

// Builds a kernel's IR by tracing `body(reader)`. `body` must outlive this object.
class TracedSource final : public runtime::KernelSource {
 public:
  template <class Body>
  explicit TracedSource(const Body& body)
      : body_(&body),
        call_([](const void* erased, ParameterReader& reader) { (*static_cast<const Body*>(erased))(reader); }) {}

  [[nodiscard]] std::shared_ptr<const ir::Function> build(const runtime::Request& request) const override;
  [[nodiscard]] std::shared_ptr<const ir::Function> build_for_checking(const runtime::Request& request) const override;
  [[nodiscard]] std::shared_ptr<const ir::Function> retrace(const runtime::Request& request) const override;
  [[nodiscard]] std::string kir(const runtime::Request& request) const;

 private:
  [[nodiscard]] ir::Function trace(const runtime::Request& request, Bounds bounds, bool repeats_loops = false) const;
  [[nodiscard]] std::shared_ptr<const ir::Function> for_checking(const runtime::Request& request,
                                                                 bool repeats_loops) const;

  const void* body_;
  void (*call_)(const void*, ParameterReader&);
};

// The signature of a function pointer or of a lambda that converts to one. Any other type is passed through, and then
// fails a static_assert in `Kernel`.
template <class Function>
struct SignatureOf {
  using Type = Function;
};
template <class Function>
  requires requires(Function function) { +function; }
struct SignatureOf<Function> {
  using Type = std::remove_pointer_t<decltype(+std::declval<Function>())>;
};

template <ArgSettings Argument>
void register_argument(runtime::Request& request, u32 number, const Argument& argument) {
  const std::size_t key_size = request.key.span().size();
  KernelLauncher launcher(request, number);
  argument.register_with(launcher);
  // A separator ends this argument's part of the key, so that it cannot be mistaken for part of the next argument's.
  if (request.key.span().size() != key_size) request.key.push_back(request.key.span().size() + (u64{number} << 32));
}

}  // namespace detail

// The primary template only reports why a callable cannot be a kernel. The specialisation below is the real class.
template <class Signature>
class Kernel {
  static_assert(!std::is_function_v<Signature>, "kiln: a kernel is a function that returns void");
  static_assert(std::is_function_v<Signature>,
                "kiln: a kernel's lambda cannot capture or take auto: pass the value as a Val or a Comptime parameter, "
                "or use KernelBuilder");

 public:
  // These members exist only to prevent follow-on errors after the static_assert above.
  template <class Function>
  constexpr Kernel(detail::KernelName /*name*/, const Function& /*function*/, KernelOptions /*options*/ = {}) {}
  template <class... Argument>
  void launch(const Client& /*client*/, CubeCount /*count*/, CubeDim /*dim*/, const Argument&... /*arguments*/) const {}
};

// A named C++ function that can be launched on a device:
//
//   void twice(Array<f32> data) { data[absolute_pos()] *= 2; }
//   Kernel{"twice", twice}.launch(client, CubeCount{4}, CubeDim{64}, buffer);
//
// The function cannot capture anything, so the cache key can cover every input to the trace. Compiled kernels are
// cached by the client, not by this object.
template <class... Parameters>
class Kernel<void(Parameters...)> {
 public:
  constexpr Kernel(detail::KernelName name, void (*function)(Parameters...), KernelOptions options = {})
      : name_(name), function_(function), options_(options) {}

  [[nodiscard]] constexpr std::string_view name() const { return name_.text(); }

  // Enqueues a launch of `cube_count` cubes with `cube_dim` units each. The kernel is first traced and compiled, unless
  // the client's cache already holds a version for such arguments.
  void launch(const Client& client, CubeCount cube_count, CubeDim cube_dim, const ArgumentFor<Parameters>&... arguments,
              detail::SourceLine at = {}) const {
    with_request(cube_dim, at, arguments..., [&](runtime::Request& request, const detail::TracedSource& source) {
      runtime::launch(client, cube_count, request, source);
    });
  }

  // Traces the kernel for such arguments and compiles it with `compiler`. Nothing is launched or cached.
  template <Compiler C>
  [[nodiscard]] CompiledKernel<C> compile(const C& compiler, CubeDim cube_dim,
                                          const ArgumentFor<Parameters>&... arguments,
                                          detail::SourceLine at = {}) const {
    return with_request(cube_dim, at, arguments..., [&](runtime::Request& request, const detail::TracedSource& source) {
      return compiler.compile(*source.build(request), runtime::specialise(request));
    });
  }

  // Traces the kernel for such arguments, and returns its IR as the text of a `.kir` file.
  [[nodiscard]] std::string kir(CubeDim cube_dim, const ArgumentFor<Parameters>&... arguments,
                                detail::SourceLine at = {}) const {
    return with_request(cube_dim, at, arguments..., [](runtime::Request& request, const detail::TracedSource& source) {
      return source.kir(request);
    });
  }

 private:
  // The parameters must be read in order. C++ guarantees that for a braced constructor call, but not for a plain call.
  struct Call {
    Call(void (*function)(Parameters...), std::remove_cvref_t<Parameters>... parameters) { function(parameters...); }
  };

  template <class Action>
  auto with_request(CubeDim cube_dim, detail::SourceLine at, const ArgumentFor<Parameters>&... arguments,
                    const Action& action) const {
    runtime::Request request(name(), options_, cube_dim, at);
    request.key.add(function_);
    [[maybe_unused]] u32 number = 0;
    (detail::register_argument(request, ++number, arguments), ...);
    const auto body = [&]([[maybe_unused]] ParameterReader& reader) {
      [[maybe_unused]] const Call call{function_, reader.parameter<std::remove_cvref_t<Parameters>>(arguments)...};
    };
    return action(request, detail::TracedSource(body));
  }

  detail::KernelName name_;
  void (*function_)(Parameters...);
  KernelOptions options_;
};

// Deduces the signature from a function, or from a lambda that captures nothing.
template <class Function>
Kernel(detail::KernelName, Function, KernelOptions = {}) -> Kernel<typename detail::SignatureOf<Function>::Type>;

}  // namespace kiln
