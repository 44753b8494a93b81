#pragma once

#include <kiln/frontend/parameter.hpp>
#include <kiln/frontend/zip.hpp>

#include <optional>
#include <span>
#include <vector>

// Kernel parameters that are composed of other parameters: a struct, a `std::vector` and a `std::optional`.
namespace kiln {
namespace detail {

template <class... Field>
class StructArgument {
 public:
  StructArgument(const ArgumentFor<Field>&... members) : members_(members...) {}

  // Converts a host struct that has the same number of members, member by member.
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

// The argument for a `std::vector` parameter. It refers to the caller's range and converts each element on demand, so
// that a launch allocates nothing.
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

// A struct of parameters is a parameter. Its argument is a braced list with an argument for each member, or a host
// struct of such arguments.
template <detail::Struct S>
struct ParameterTraits<S> {
  using Argument = detail::WithFieldsOf<detail::StructArgument, S>;
  static S trace(ParameterReader& reader, const Argument& argument) { return argument.template trace<S>(reader); }
};

// A vector of parameters is a parameter. Its argument is a braced list or a contiguous range. A separate kernel is
// compiled for each length.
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

// An optional parameter takes an argument for P, `std::nullopt`, or a `std::optional`. Separate kernels are compiled
// for launches with and without a value.
template <class P>
struct ParameterTraits<std::optional<P>> {
  using Argument = detail::OptionalArgument<ArgumentFor<P>>;

  static std::optional<P> trace(ParameterReader& reader, const Argument& given) {
    return given.argument ? std::optional<P>(reader.parameter<P>(*given.argument)) : std::nullopt;
  }
};

}  // namespace kiln
