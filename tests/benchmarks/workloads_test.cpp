#include <gmock/gmock.h>

#include <stdexcept>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Workloads, NoCheckAcceptsAKernelThatDoesNothing) {
  const std::vector<Workload> workloads = throughput_workloads();
  EXPECT_EQ(workloads.size(), 21U);
  for (const Workload& workload : workloads) {
    const Problem problem = workload.make();
    EXPECT_THROW(problem.check(problem.arguments, problem.arguments), std::runtime_error) << workload.name;
  }
}

TEST(Workloads, NoApplicationAcceptsAKernelThatDoesNothing) {
  const std::vector<Workload> workloads = application_workloads();
  EXPECT_EQ(workloads.size(), 72U);
  for (const Workload& workload : workloads) {
    if (!workload.name.ends_with("_small")) continue;
    const Problem problem = workload.make();
    EXPECT_THROW(problem.check(problem.arguments, problem.arguments), std::runtime_error) << workload.name;
  }
}

TEST(Workloads, ACheckNamesOneElementThatIsSlightlyWrong) {
  const Problem problem = compile_workloads().front().make();
  Floats y = std::get<Floats>(problem.arguments[0]);
  const auto& x = std::get<Floats>(problem.arguments[1]);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += 2.5F * x[i];
  problem.check(problem.arguments, {y});

  y.back() += 2e-6F;
  EXPECT_THAT([&] { problem.check(problem.arguments, {y}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("element 65535 is")));
}

}  // namespace
}  // namespace kiln::benchmarks
