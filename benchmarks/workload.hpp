#pragma once

// What is measured, said once and without regard to who runs it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace kiln::benchmarks {

using Floats = std::vector<float>;
using Words = std::vector<std::uint32_t>;
using Bytes = std::vector<std::uint8_t>;
using Integers = std::vector<std::int32_t>;
using Doubles = std::vector<double>;

// A scalar, or a buffer's contents.
using Argument = std::variant<float, std::uint32_t, Floats, Words, Bytes, Integers, Doubles>;
using Arguments = std::vector<Argument>;

// One launch of one kernel.
struct Problem {
  std::string kernel;  // Its name in every language.
  std::array<std::uint32_t, 2> cube_count;
  std::array<std::uint32_t, 2> cube_dim;
  Arguments arguments;      // In the kernel's order.
  std::size_t outputs = 0;  // So many leading arguments are buffers that the kernel writes.

  // Throws a `std::runtime_error` that names the first wrong element, given the outputs after one launch.
  std::function<void(const Arguments& arguments, const Arguments& outputs)> check{};

  // How many multiplications the kernel's source asks for, where that and not memory might be its limit.
  std::function<double()> multiplications{};
};

struct Workload {
  std::string name;
  std::function<Problem()> make;  // The inputs are large, so they are made on demand.
};

// The kernels whose running time is compared. Small ones, of about a 256th of the size, suit slow devices.
std::vector<Workload> throughput_workloads(bool small = false);

// Kernels in the manner of well-known suites, each in a small and a large size. Every third is under "held_out/",
// and is reported apart; see docs/benchmarks.md.
std::vector<Workload> application_workloads();

// Kernels small enough that their first launch is all compile time, in the order in which a process is to meet them.
std::vector<Workload> compile_workloads();

// A kernel that does nothing.
Workload launch_workload();

// A kernel with ordinary arguments and almost no work, of which each launch depends on the last.
Workload enqueue_workload();

}  // namespace kiln::benchmarks
