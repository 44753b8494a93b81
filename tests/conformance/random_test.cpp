// KILN_TEST_PROGRAMS sets how many random programs run, and KILN_TEST_SEED the seed of the first.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/conformance/random/program.hpp"
#include "tests/conformance/support/device.hpp"

namespace kiln::conformance::random {
namespace {

constexpr Kernel kRandom{"random", trace};

u32 setting(const char* variable, u32 otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<u32>(std::stoul(text)) : otherwise;
}

std::string difference(const std::string& name, const std::vector<u32>& actual, const std::vector<u32>& expected) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return {};
  return name + '[' + std::to_string(got - actual.begin()) + "] is " + std::to_string(*got) + ", not " +
         std::to_string(*wanted) + '\n';
}

// Empty if the device agrees with plain C++.
std::string fault_in(u32 seed, const Program& program) try {
  const Outcome expected = evaluate(program, plane_width());
  const Buffer<u32> slots = client().zeros<u32>(expected.slots.size());
  const Buffer<u32> totals = client().zeros<u32>(kTotals);
  kRandom.launch(client(), program.grid.count, program.grid.dim, seed, program.argument, client().upload(program.input),
                 slots, totals);
  return difference("slots", client().download(slots), expected.slots) +
         difference("totals", client().download(totals), expected.totals);
} catch (const Error& error) {
  return std::string(error.what()) + '\n';
}

TEST(RandomPrograms, AgreeWithPlainCpp) {
  const u32 first = setting("KILN_TEST_SEED", 0);
  const u32 count = setting("KILN_TEST_PROGRAMS", 100);
  std::string failed_seeds;
  std::string shortest_report;
  for (u32 seed = first; seed - first < count; ++seed) {
    const Program program = generate(seed);
    const std::string fault = fault_in(seed, program);
    if (fault.empty()) continue;
    failed_seeds += ' ' + std::to_string(seed);
    const std::string report =
        "KILN_TEST_SEED=" + std::to_string(seed) + " KILN_TEST_PROGRAMS=1: " + fault + to_string(program);
    if (shortest_report.empty() || report.size() < shortest_report.size()) shortest_report = report;
  }
  EXPECT_TRUE(failed_seeds.empty()) << "Failed seeds:" << failed_seeds << "\nThe shortest is " << shortest_report;
}

}  // namespace
}  // namespace kiln::conformance::random
