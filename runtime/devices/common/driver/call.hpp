#pragma once

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "support/os/shared_library.hpp"

// Declares a member of an `Api`, which has a `library`.
// NOLINTBEGIN(*-macro-parentheses)
#define KILN_DRIVER_CALL(member, function) \
  ::kiln::runtime::driver::Call<Api, decltype(function)> member { KILN_FIND(library, function), #function }
// NOLINTEND(*-macro-parentheses)

// CUDA's and HIP's driver interfaces are one design under two sets of names. The templates in this folder are written
// for a `Gpu` class, one for each vendor, which stands for one GPU and supplies:
//   Api          the handle types, some constants, and a `Call` for each function that the two have in common;
//   attach()     takes what a client needs of the GPU. Before it, only the properties and the targets may be asked for;
//   Scope        makes the GPU current on this thread, and puts back what was;
//   the rest     what they do their own way: properties, choosing a compiler, loading images and reading signatures.
namespace kiln::runtime::driver {

template <class Api, class Function>
struct Call;

// A driver's function. Calling it throws a `DeviceError` with the vendor's message unless it succeeds.
template <class Api, class Result, class... Arguments>
struct Call<Api, Result(Arguments...)> {
  void operator()(Arguments... arguments) const { check(raw(arguments...)); }

  void check(Result result, std::string_view log = {}) const {
    if (result != 0)
      throw DeviceError(
          fmt::format("{} failed: {}{}{}", name, Api::get().explain(result), log.empty() ? "" : "\n", log));
  }

  // For destructors: after a fault, or as the process ends, every call fails.
  void quietly(Arguments... arguments) const { static_cast<void>(raw(arguments...)); }

  Result (*raw)(Arguments...);
  const char* name;
};

}  // namespace kiln::runtime::driver
