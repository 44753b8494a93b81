#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/client.hpp>

#include <functional>
#include <string>

namespace kiln::fuzz {

// Changes the prepared function on its way to the device, as a fault in a pass would.
using Tampering = std::function<ir::Function(const ir::Function&)>;

// Runs a kernel on the device, and unoptimised in the interpreter. Says how the first element that differs does, or
// what the device threw. Empty if they agree.
std::string difference(const Client& client, const ir::Function& function, const Tampering& tamper = {});

// Gives a `Bounds::unchecked` kernel that means the same for the seed's inputs. Only the accesses that leave their
// arrays keep a guard. A bounds check hides patterns from a compiler, so some of its faults show only without them.
ir::Function without_needless_checks(const ir::Function& function, std::uint32_t plane_dim);

// Throws an `Error` if the kernel has a divergent barrier or a race, or uses memory that nobody wrote.
void check_soundness(const ir::Function& function, std::uint32_t plane_dim);

}  // namespace kiln::fuzz
