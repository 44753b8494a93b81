#include <kiln/runtime/files.hpp>
#include <kiln/runtime/saved_launch.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "../commands.hpp"
#include "measure/baseline.hpp"
#include "measure/clients.hpp"
#include "measure/commands.hpp"
#include "measure/limits.hpp"
#include "measure/progress.hpp"

namespace kiln::tools {
namespace {

using runtime::SavedLaunch;

// A change must show this many times running, since a machine has slow spells that outlast one.
constexpr int kAttempts = 3;

// With escapes for what is not UTF-8 or not printable.
std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  std::string text;
  for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
    if (quoted[index] == '\\' && (quoted[index + 1] == '"' || quoted[index + 1] == '\\')) ++index;
    text += quoted[index];
  }
  return text;
}

ir::Work work_of(const SavedLaunch& saved, u32 plane_dim) {
  std::vector<std::vector<char>> memory;
  for (const std::string_view block : saved.blocks) memory.emplace_back(block.begin(), block.end());
  std::vector<u64> words;
  auto argument = saved.arguments.begin();
  for (const ir::Resource* parameter : saved.parameters()) {
    const auto& [number, block, offset, value] = *argument++;
    if (parameter->space == ir::Space::buffer) {
      words.insert(words.end(), {std::bit_cast<u64>(memory[block].data() + offset), value / parameter->type.lanes});
    } else {
      words.push_back(value);
    }
  }
  const CubeCount grid = saved.cube_count;
  return ir::count_work(*saved.function, plane_dim, words, {grid.x, grid.y, grid.z});
}

// Reads every file, so that a bad one is refused before any time is spent.
std::vector<BenchResult> list_cases(const BenchOptions& options) {
  std::vector<BenchResult> cases;
  for (const std::string& file : options.inputs) {
    const SavedLaunch saved = SavedLaunch::load(file);
    BenchResult& each = cases.emplace_back();
    each.kernel = saved.function->name;
    each.id = codegen::kernel_id(*saved.function, saved.specialisation());
    each.cold = options.cold;
    each.file = file;
    for (const std::string_view block : saved.blocks) each.buffer_bytes += block.size();
  }
  for (BenchResult& each : cases) {
    each.label = printable(each.kernel);
    if (std::ranges::count(cases, each.kernel, &Case::kernel) > 1) each.label += '-' + each.id.substr(0, 6);
  }
  return cases;
}

// With no disk cache, the time to compile is always that.
std::vector<Client> open_clients(const BenchOptions& options) {
  std::vector<Client> clients;
  for (const std::string& device : options.devices.empty() ? std::vector<std::string>{""} : options.devices) {
    const Client client = open_for_replay(device, {.print = [](auto /*text*/) {}, .disk_cache = false});
    const auto is_same = [&](const Client& other) {
      return name_of(other.properties()) == name_of(client.properties());
    };
    if (std::ranges::none_of(clients, is_same)) clients.push_back(client);
  }
  return clients;
}

void check_outputs(const BenchOptions& options) {
  if (!options.chart.empty() && (options.chart == options.save || options.chart == options.baseline))
    throw UsageError("--chart names the file of --save or --baseline");
  for (const std::filesystem::path& output : {options.chart, options.save}) {
    if (output.empty()) continue;
    for (const std::string& input : options.inputs) {
      if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
        throw UsageError(fmt::format("{} is a recording, which would be lost", output.string()));
    }
    runtime::check_writable(output);
  }
}

// Times recordings on one device.
class Bench {
 public:
  Bench(const Client& client, const BenchOptions& options, const std::optional<Baseline>& baseline, Progress& progress)
      : client_(client),
        options_(&options),
        baseline_(&baseline),
        progress_(&progress),
        limits_(client, Seconds(std::min(options.seconds, 1.0) / 4)) {}

  void complete(std::span<BenchResult> results) {
    for (BenchResult& result : results) {
      try {
        complete_one(result);
      } catch (const Error& error) {
        throw Error(fmt::format("{}: on {}: {}", result.file, result.device, error.what()));
      }
    }
    for (BenchResult& result : results) result.limits.arithmetic = limits_.arithmetic(result.limits.scalar);
  }

 private:
  void complete_one(BenchResult& result) {
    progress_->start(fmt::format("{} on {}", result.label, result.device));
    // This comes first, so that the compiler's own start is no kernel's.
    progress_->show("limits");
    result.limits.main_memory = limits_.main_memory();
    time(SavedLaunch::load(result.file), result);
    progress_->show("limits", 1);
    if (result.work && 2 * result.work->f64_flops > result.work->flops) result.limits.scalar = ir::Scalar::f64;
    limits_.measure_arithmetic(result.limits.scalar);
    const u64 touched = result.work ? static_cast<u64>(result.work->bytes) : result.buffer_bytes;
    result.limits.streaming = limits_.streaming(std::min(result.buffer_bytes, touched), result.cold);
  }

  void time(const SavedLaunch& saved, BenchResult& result) {
    progress_->show("compiling");
    const runtime::Replay replay(client_, saved);
    const auto launch = [&] { replay.launch(); };
    const auto before = std::chrono::steady_clock::now();
    client_.precompile([&](const Client& compiler) { replay.launch(compiler); });
    const Seconds compile = std::chrono::steady_clock::now() - before;
    launch();
    progress_->show("counting");
    result.is_reset = count_work(saved, replay, result) || options_->reset;

    MeasureOptions how{.duration = Seconds(options_->seconds), .cold_caches = result.cold};
    how.warm_up = std::min(how.duration / 4, Seconds(0.25));
    if (result.is_reset) how.prepare = [&] { replay.reset(); };
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      how.progress = [&](double done) { progress_->show(attempt == 0 ? "timing" : "timing again", done); };
      result.time = measure(client_, launch, how);
      if (*baseline_) result.comparison = (*baseline_)->compare(result, options_->threshold_percent / 100);
      if (!result.comparison || result.comparison->verdict == Comparison::Verdict::same) break;
    }
    result.time.compile = compile;
  }

  // The replay has run once. Tells whether it may do other work when it runs on its own results.
  bool count_work(const SavedLaunch& saved, const runtime::Replay& replay, BenchResult& result) const {
    const std::optional<SavedLaunch> after = replay.works_in_place() ? std::optional(replay.download()) : std::nullopt;
    const u32 plane_dim = client_.properties().plane_dim;
    try {
      const ir::Work work = result.work.emplace(work_of(saved, plane_dim));
      const CubeCount grid = saved.cube_count;
      result.is_estimate = work.sampled_cubes != u64{grid.x} * grid.y * grid.z;
      return after && std::abs(work_of(*after, plane_dim).steps - work.steps) > 0.01 * work.steps;
    } catch (const Error& error) {
      result.why_uncounted = error.what();
      return after.has_value();
    }
  }

  Client client_;
  const BenchOptions* options_;
  const std::optional<Baseline>* baseline_;
  Progress* progress_;
  Limits limits_;
};

std::vector<BenchResult> take_results(const BenchOptions& options) {
  const std::vector<BenchResult> cases = list_cases(options);
  std::optional<Baseline> baseline;
  if (!options.baseline.empty()) baseline.emplace(options.baseline);
  const std::vector<Client> clients = open_clients(options);
  std::vector<BenchResult> results;
  for (const Client& client : clients) {
    for (BenchResult result : cases) {
      result.device = name_of(client.properties());
      result.hardware = client.properties().description;
      results.push_back(std::move(result));
    }
  }
  if (baseline && std::ranges::none_of(results, [&](const Case& each) { return baseline->has(each); })) {
    throw Error(
        fmt::format("{}: the baseline has none of these kernels with the same device, size of buffers and --cold",
                    options.baseline.string()));
  }

  Progress progress(results.size());
  for (std::size_t index = 0; index < clients.size(); ++index) {
    Bench(clients[index], options, baseline, progress)
        .complete(std::span(results).subspan(index * cases.size(), cases.size()));
  }
  return results;
}

}  // namespace

void run_bench(const BenchOptions& options) {
  check_outputs(options);
  const std::vector<BenchResult> results = take_results(options);
  runtime::write_standard_output(options.json ? json_of(results) : table_of(results, !options.baseline.empty()));
  if (!options.chart.empty()) runtime::write_file(options.chart, roofline_of(results));
  if (!options.save.empty()) runtime::write_file(options.save, json_of(results));

  std::vector<std::string> slower;
  for (const BenchResult& result : results) {
    if (result.comparison && result.comparison->verdict == Comparison::Verdict::slower)
      slower.push_back(fmt::format("{} on {}", result.label, result.device));
  }
  if (!slower.empty())
    throw Error(fmt::format("slower than {}: {}", options.baseline.string(), fmt::join(slower, ", ")));
}

}  // namespace kiln::tools
