#pragma once

#include <kiln.h>
#include <kiln/runtime/dlpack.hpp>
#include <kiln/runtime/dynamic_kernel.hpp>

// NOLINTBEGIN(*-identifier-naming): these are C's names.
struct kiln_client {
  kiln::Client client;
};

struct kiln_buffer {
  kiln::Client client;
  kiln::runtime::AnyTensor tensor;
};

struct kiln_kernel {
  kiln::DynamicKernel kernel;
};
// NOLINTEND(*-identifier-naming)

namespace kiln::c {

class BadArgument : public Error {
 public:
  using Error::Error;
};

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw BadArgument(std::string("`") + name + "` is null");
  return pointer;
}

// Refuses one with gaps, or in another order.
const runtime::AnyBuffer& dense(const kiln_buffer& buffer);

// Keeps the text of the exception that is being handled. `usual` is its status unless its type tells better.
kiln_status failure(kiln_status usual) noexcept;

template <class Action>
kiln_status attempt(kiln_status usual, const Action& action) noexcept {
  try {
    action();
    return KILN_OK;
  } catch (...) {
    return failure(usual);
  }
}

}  // namespace kiln::c
