#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>

namespace kiln::runtime {

// Gives a function that fills the device's caches with other data. No log, trace or recording shows it.
std::function<void()> cache_eviction(const Client& client);

}  // namespace kiln::runtime
