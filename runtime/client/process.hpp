#pragma once

#include <kiln/runtime/element_types.hpp>

#include <memory>

#include "support/os/fork.hpp"

// What `fork` and `exit` do to a client. A child has none of its parent's other threads, and a lock may be held for
// ever by one of them, so it neither uses nor destroys what it inherits.
namespace kiln::runtime {

struct ClientState;

std::shared_ptr<const void> hold_for_this_process(std::shared_ptr<const void> object);

// The same object, for a user's handle. It is destroyed neither in a child, nor after `exit` has begun on the drivers.
template <class T>
std::shared_ptr<T> for_this_process(std::shared_ptr<T> object) {
  T* const pointer = object.get();
  return {hold_for_this_process(std::move(object)), pointer};
}

// Has `exit` wait for the client's pending work before it destroys the statics of drivers and compilers.
void finish_at_exit(const std::shared_ptr<ClientState>& client);

}  // namespace kiln::runtime
