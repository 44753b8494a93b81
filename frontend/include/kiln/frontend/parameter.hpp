#pragma once

#include <kiln/frontend/array.hpp>
#include <kiln/runtime/buffer.hpp>

#include <optional>

namespace kiln {

// Says how a kernel's parameter of type P is launched. Specialise it for a type of your own, with:
//
//   using Argument = ...;                                  the `ArgSettings` that a launch passes
//   static P trace(ParameterReader&, const Argument&);     takes what it registered, in the same order
//
// `trace` may depend on the argument only through what that gave to `KernelLauncher::add_key`.
template <class P>
struct ParameterTraits {
  static_assert(detail::kNever<P>,
                "kiln: a kernel's parameter is an Array, Tensor, Val, Comptime, layout or struct of them, or has "
                "ParameterTraits");
  using Argument = P;  // Keeps a second error from following that one.
};

template <class P>
using ArgumentFor = typename ParameterTraits<std::remove_cvref_t<P>>::Argument;

// A size from `KernelLauncher::add_extent`.
class Extent {
 public:
  // Asking for a u32 refuses the launches in which it does not fit.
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

// Gives a trace what the arguments registered with the `KernelLauncher`, in order.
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

  Extent extent(const std::string& name = {});  // The name, an identifier, is for those who read the IR.

  [[nodiscard]] detail::SourceLine launched_at() const { return request_->launched_at; }

  // A whole parameter, as part of another.
  template <class P>
  P parameter(const ArgumentFor<P>& argument) {
    return ParameterTraits<P>::trace(*this, argument);
  }

 private:
  detail::Handle next(runtime::Slot::Kind kind, ir::Scalar type, bool may_be_line);
  detail::Span next_array(ir::Scalar type, bool is_line, bool read_only);
  detail::Value next_scalar(ir::Scalar type);

  const runtime::Request* request_;
  std::size_t declared_;  // The slots that the trace began with. A `KernelBuilder` adds its own later.
  u32 taken_ = 0;
};

// A host value that a kernel is specialised for. Each distinct one gets a kernel of its own.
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

// Refers to the caller's own T where there is one, since a copy might allocate.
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
