#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>

namespace kiln::runtime {

// Returns a function that evicts the device's caches by filling them with other data. Its launches are hidden from
// KILN_LOG, KILN_TRACE and KILN_RECORD.
std::function<void()> cache_eviction(const Client& client);

}  // namespace kiln::runtime
