#pragma once

#include <kiln/frontend/parameter.hpp>
#include <kiln/frontend/zip.hpp>

#include <optional>
#include <span>
#include <vector>

// Parameters that are made of others: a struct, a `std::vector` and a `std::optional`.
namespace kiln {
namespace detail {

template <class... Field>
class StructArgument {
 public:
  StructArgument(const ArgumentFor<Field>&... members) : members_(members...) {}

  // From the host's own struct, member by member.
  template <Struct Host>
    requires(kFieldCount<Host> == sizeof...(Field) && !ArgSettings<Host>)
  StructArgument(const Host& host) : members_(fields_of(host)) {}

  void register_with(KernelLauncher& launcher) const {
    std::apply([&](const auto&... member) { (member.register_with(launcher), ...); }, members_);
  }

  template <class S>
  S trace(ParameterReader& reader) const {
    return std::apply([&](const auto&... member) { return S{reader.parameter<Field>(member)...}; }, members_);
  }

 private:
  std::tuple<ArgumentFor<Field>...> members_;
};

// Refers to the caller's range, whose elements need only convert to arguments, so that a launch allocates nothing.
template <class Argument>
class SequenceArgument {
 public:
  SequenceArgument() = default;
  SequenceArgument(std::initializer_list<Argument> list) { refer_to(std::data(list), list.size()); }

  template <class Range>
    requires requires(const Range& range) { Argument(*(std::data(range) + std::size(range))); }
  SequenceArgument(const Range& range) {
    refer_to(std::data(range), std::size(range));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  Argument operator[](std::size_t index) const { return get_(first_, index); }

  void register_with(KernelLauncher& launcher) const {
    launcher.add_key(size_, "length");
    for (std::size_t index = 0; index < size_; ++index) launcher.add_temporary((*this)[index]);
  }

 private:
  template <class Element>
  void refer_to(const Element* first, std::size_t size) {
    first_ = first;
    size_ = size;
    get_ = [](const void* elements, std::size_t index) {
      return Argument(static_cast<const Element*>(elements)[index]);
    };
  }

  const void* first_ = nullptr;
  std::size_t size_ = 0;
  Argument (*get_)(const void*, std::size_t) = nullptr;
};

template <class Argument>
struct OptionalArgument {
  OptionalArgument(std::nullopt_t /*nothing*/ = std::nullopt) {}
  OptionalArgument(const Argument& given) : argument(given) {}

  template <class X>
    requires std::is_convertible_v<const X&, Argument>
  OptionalArgument(const X& given) : argument(std::in_place, given) {}

  template <class X>
  OptionalArgument(const std::optional<X>& given) {
    if (given) argument.emplace(*given);
  }

  void register_with(KernelLauncher& launcher) const {
    launcher.add_key(argument.has_value(), "has a value");
    if (argument) argument->register_with(launcher);
  }

  std::optional<Argument> argument;
};

}  // namespace detail

// The argument is a braced list with one for each member, or a host struct of them.
template <detail::Struct S>
struct ParameterTraits<S> {
  using Argument = detail::WithFieldsOf<detail::StructArgument, S>;
  static S trace(ParameterReader& reader, const Argument& argument) { return argument.template trace<S>(reader); }
};

// The argument is a braced list or a contiguous range. Each length compiles a kernel.
template <class P>
struct ParameterTraits<std::vector<P>> {
  using Argument = detail::SequenceArgument<ArgumentFor<P>>;

  static std::vector<P> trace(ParameterReader& reader, const Argument& arguments) {
    std::vector<P> parameters;
    for (std::size_t index = 0; index < arguments.size(); ++index)
      parameters.push_back(reader.parameter<P>(arguments[index]));
    return parameters;
  }
};

// The argument is P's, `std::nullopt`, or an optional. Each case compiles a kernel.
template <class P>
struct ParameterTraits<std::optional<P>> {
  using Argument = detail::OptionalArgument<ArgumentFor<P>>;

  static std::optional<P> trace(ParameterReader& reader, const Argument& given) {
    return given.argument ? std::optional<P>(reader.parameter<P>(*given.argument)) : std::nullopt;
  }
};

}  // namespace kiln
