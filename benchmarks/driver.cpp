// The `main` of every benchmark program.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <string>

#include "benchmarks/runner.hpp"

namespace kiln::benchmarks {
namespace {

void check_outputs(const std::string& name, const Problem& problem, Job& job) try {
  if (!job.has_results()) return;
  Arguments outputs(problem.arguments.begin(),
                    problem.arguments.begin() + static_cast<std::ptrdiff_t>(problem.outputs));
  for (std::size_t index = 0; index < outputs.size(); ++index) job.read(index, outputs[index]);
  problem.check(problem.arguments, outputs);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: {}", name, error.what()));
}

// Google Benchmark enters a benchmark many times. This keeps its job between those calls, and one job at a time.
class CurrentJob {
 public:
  explicit CurrentJob(Runner& runner) : runner_(&runner) {}

  // The workload's job, compiled, and checked after its first launch.
  Job& of(const Workload& workload) {
    if (workload.name != name_) {
      job_.reset();
      const Problem problem = workload.make();
      job_ = runner_->upload(problem);
      job_->run();
      check_outputs(workload.name, problem, *job_);
      name_ = workload.name;
    }
    return *job_;
  }

 private:
  Runner* runner_;
  std::string name_;
  std::unique_ptr<Job> job_;
};

void register_first_launch(Runner& runner, const Workload& workload) {
  const auto measure = [&runner, workload](benchmark::State& state) {
    const Problem problem = workload.make();
    const std::unique_ptr<Job> job = runner.upload(problem);
    for ([[maybe_unused]] auto iteration : state) job->run();
    check_outputs(workload.name, problem, *job);
  };
  benchmark::RegisterBenchmark(workload.name.c_str(), measure)
      ->Iterations(1)
      ->Repetitions(1)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void register_later_launches(CurrentJob& current, const Workload& workload, int batch) {
  const auto measure = [&current, workload, batch](benchmark::State& state) {
    Job& job = current.of(workload);
    while (state.KeepRunningBatch(batch)) job.run(batch);
  };
  benchmark::RegisterBenchmark(workload.name.c_str(), measure)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

// The host's time alone: the wait comes after the clock has stopped.
void register_enqueues(CurrentJob& current, const Workload& workload) {
  const auto measure = [&current, workload](benchmark::State& state) {
    Job& job = current.of(workload);
    for ([[maybe_unused]] auto iteration : state) job.launch();
    job.wait();
  };
  benchmark::RegisterBenchmark(workload.name.c_str(), measure)
      ->Iterations(10'000)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

int run(int argc, char** argv) {
  Settings settings;
  int batch = 1;
  bool check_only = false;
  bool small = false;
  bool applications = false;
  CLI::App app(
      "Checks and times the workloads. Also takes Google Benchmark's options, such as --benchmark_filter=saxpy.");
  app.add_option("--device", settings.device, "A kiln device's name, or a peer's device's number");
  app.add_flag("--unchecked", settings.unchecked, "Compile without bounds checks");
  app.add_option("--batch", batch, "Launches for each wait")->check(CLI::PositiveNumber);
  app.add_flag("--check", check_only, "Launch and check each workload once, and time nothing");
  app.add_flag("--small", small, "Use sizes that suit an interpreter");
  app.add_flag("--applications", applications, "Run the applications in place of the other workloads");
  app.allow_extras();
  CLI11_PARSE(app, argc, argv);

  std::vector<std::string> extras = app.remaining();
  std::vector<char*> rest{argv[0]};
  for (std::string& extra : extras) rest.push_back(extra.data());
  int count = static_cast<int>(rest.size());
  benchmark::Initialize(&count, rest.data());
  if (benchmark::ReportUnrecognizedArguments(count, rest.data())) return 2;

  const std::unique_ptr<Runner> runner = open_runner(settings);
  CurrentJob current(*runner);
  const auto offered = [&](std::vector<Workload> workloads) {
    std::erase_if(workloads, [&](const Workload& workload) { return !runner->has(workload.name); });
    return workloads;
  };

  std::vector<Workload> throughputs = throughput_workloads(small);
  if (applications) throughputs = application_workloads();

  if (check_only) {
    for (const Workload& workload : offered(throughputs)) {
      current.of(workload);
      fmt::print("{}: right\n", workload.name);
    }
    return 0;
  }

  // These come first, before anything has been compiled.
  for (const Workload& workload : offered(compile_workloads())) register_first_launch(*runner, workload);
  for (const Workload& workload : offered(throughputs)) register_later_launches(current, workload, batch);
  for (const Workload& workload : offered({launch_workload()})) register_later_launches(current, workload, 1);
  for (const Workload& workload : offered({enqueue_workload()})) register_enqueues(current, workload);
  benchmark::AddCustomContext("device", runner->description());
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched > 0 ? 0 : 2;
}

}  // namespace
}  // namespace kiln::benchmarks

int main(int argc, char** argv) try { return kiln::benchmarks::run(argc, argv); } catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
