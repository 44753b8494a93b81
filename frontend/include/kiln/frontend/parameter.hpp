#pragma once

#include <kiln/frontend/array.hpp>
#include <kiln/runtime/buffer.hpp>

#include <optional>

namespace kiln {

// Defines how a kernel parameter of type P is passed at a launch. To add a parameter type, specialise it with:
//
//   using Argument = ...;                                  the `ArgSettings` type that a launch passes
//   static P trace(ParameterReader&, const Argument&);     reads what the argument registered, in the same order
//
// The trace is cached, so `trace` may depend only on those parts of the argument that were given to
// `KernelLauncher::add_key`.
template <class P>
struct ParameterTraits {
  static_assert(detail::kNever<P>,
                "kiln: a kernel's parameter is an Array, Tensor, Val, Comptime, layout or struct of them, or has "
                "ParameterTraits");
  using Argument = P;  // Prevents a follow-on error after the static_assert.
};

// The type of the argument that a launch passes for a parameter of type P.
template <class P>
using ArgumentFor = typename ParameterTraits<std::remove_cvref_t<P>>::Argument;

// A run-time size that an argument registered with `KernelLauncher::add_extent`.
class Extent {
 public:
  // Returns the size as a u32 or a u64. If a kernel reads it as a u32, a launch in which it does not fit is refused.
  template <class Size = u32>
  [[nodiscard]] Val<Size> get(detail::SourceLine at = {}) const {
    detail::check_domain<ir::Op::length, Size>();
    return detail::wrap<Size>(read(detail::kScalarOf<Size>, at));
  }

 private:
  friend detail::Access;

  explicit Extent(detail::Handle resource) : resource_(resource) {}
  [[nodiscard]] detail::Value read(ir::Scalar type, detail::SourceLine at) const;

  detail::Handle resource_;
};

// The tracing side of a `KernelLauncher`. Each call of `array`, `scalar` or `extent` returns the next item that the
// arguments registered, as a traced value.
class ParameterReader {
 public:
  explicit ParameterReader(const runtime::Request& request)
      : request_(&request), declared_(request.slots.span().size()) {}

  template <class T>
  Array<T> array() {
    return detail::Access::make<Array<T>>(
        next_array(detail::kLaneType<T>.scalar, detail::IsLine<T>, std::is_const_v<T>));
  }

  template <class T>
  Val<T> scalar() {
    return detail::wrap<T>(next_scalar(detail::kScalarOf<T>));
  }

  Extent extent(const std::string& name = {});  // `name` is an identifier that labels the extent in the IR.

  [[nodiscard]] detail::SourceLine launched_at() const { return request_->launched_at; }

  // Reads a whole parameter of type P that is a part of another, such as a struct's member.
  template <class P>
  P parameter(const ArgumentFor<P>& argument) {
    return ParameterTraits<P>::trace(*this, argument);
  }

 private:
  detail::Handle next(runtime::Slot::Kind kind, ir::Scalar type, bool may_be_line);
  detail::Span next_array(ir::Scalar type, bool is_line, bool read_only);
  detail::Value next_scalar(ir::Scalar type);

  const runtime::Request* request_;
  std::size_t declared_;  // The number of slots when tracing began. A `KernelBuilder` adds more later.
  u32 taken_ = 0;
};

// A parameter whose value is known during tracing: `*c` is the plain host value, so it can size an array or decide a
// C++ `if`. A separate kernel is compiled for each distinct value.
template <class T>
class Comptime {
 public:
  Comptime(T value) : value_(std::move(value)) {}

  const T& operator*() const { return value_; }
  const T* operator->() const { return std::addressof(value_); }

 private:
  T value_;
};

namespace detail {

// A host number for a parameter of type T. One that would not keep its value in T is refused at the launch.
template <class T>
class NumberArgument {
 public:
  template <HostNumber X>
    requires StandsFor<X, T>
  NumberArgument(X number) {
    if (const std::optional<T> converted = exactly<T>(number)) {
      value_ = *converted;
    } else {
      refused_ = number;
    }
  }

  [[nodiscard]] const T& value() const { return value_; }

 protected:
  void check(const KernelLauncher& launcher) const {
    if (refused_) refuse_number(launcher, *refused_, kScalarOf<T>);
  }

 private:
  T value_{};
  std::optional<HostValue> refused_;
};

template <class T>
struct ScalarArgument : NumberArgument<T> {
  using NumberArgument<T>::NumberArgument;

  void register_with(KernelLauncher& launcher) const {
    this->check(launcher);
    launcher.add_scalar(this->value());
  }
};

// The argument for a `Comptime<T>`. It refers to the caller's T unless it must convert, since a copy might allocate.
template <class T>
class ComptimeArgument {
 public:
  ComptimeArgument(const T& value) : borrowed_(std::addressof(value)) {}

  template <class X>
    requires(std::is_convertible_v<const X&, T> && !std::is_same_v<X, T>)
  ComptimeArgument(const X& value) : converted_(value) {}

  [[nodiscard]] const T& value() const { return converted_ ? *converted_ : *borrowed_; }
  void register_with(KernelLauncher& launcher) const { launcher.add_key(value()); }

 private:
  const T* borrowed_ = nullptr;
  std::optional<T> converted_;
};

template <ElementType T>
class ComptimeArgument<T> : public NumberArgument<T> {
 public:
  using NumberArgument<T>::NumberArgument;

  void register_with(KernelLauncher& launcher) const {
    this->check(launcher);
    launcher.add_key(this->value());
  }
};

}  // namespace detail

template <class T>
struct ParameterTraits<Array<T>> {
  using Argument = std::conditional_t<detail::IsLine<T>, BufferLines<detail::LaneOf<T>>, Buffer<detail::LaneOf<T>>>;
  static Array<T> trace(ParameterReader& reader, const Argument& /*argument*/) { return reader.array<T>(); }
};

template <detail::ElementType T>
struct ParameterTraits<Val<T>> {
  using Argument = detail::ScalarArgument<T>;
  static Val<T> trace(ParameterReader& reader, const Argument& /*argument*/) { return reader.scalar<T>(); }
};

template <class T>
struct ParameterTraits<Comptime<T>> {
  using Argument = detail::ComptimeArgument<T>;
  static Comptime<T> trace(ParameterReader& /*reader*/, const Argument& argument) { return argument.value(); }
};

}  // namespace kiln
