#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/memory/difference.hpp"
#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"
#include "tools/measure/baseline.hpp"
#include "tools/measure/clients.hpp"
#include "tools/measure/commands.hpp"
#include "tools/measure/limits.hpp"
#include "tools/measure/progress.hpp"
#include "tools/measure/repeats.hpp"
#include "tools/outputs.hpp"
#include "tools/printable.hpp"

namespace kiln::tools {
namespace {

using runtime::SavedLaunch;

// A change must show this many times running, since a machine has slow spells that outlast one.
constexpr int kAttempts = 3;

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

std::vector<std::string> scalars_of(const SavedLaunch& saved) {
  std::vector<std::string> scalars;
  auto argument = saved.arguments.begin();
  for (const ir::Resource* parameter : saved.parameters()) {
    if (parameter->space != ir::Space::buffer)
      scalars.push_back(runtime::scalar_text(parameter->type.scalar, argument->value));
    ++argument;
  }
  return scalars;
}

// The name, with the start of the id if others have it too, or the file if they also have that.
void give_labels(std::span<BenchResult> cases) {
  for (BenchResult& each : cases) {
    const std::string tag = each.id.substr(0, 6);
    const auto is_twin = [&](const Case& other) { return other.kernel == each.kernel && other.id.starts_with(tag); };
    each.label = printable(std::ranges::count_if(cases, is_twin) > 1                   ? each.file
                           : std::ranges::count(cases, each.kernel, &Case::kernel) > 1 ? each.kernel + '-' + tag
                                                                                       : each.kernel);
  }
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
    each.grid = {saved.cube_count.x, saved.cube_count.y, saved.cube_count.z};
    each.scalars = scalars_of(saved);
    for (const std::string_view block : saved.blocks) each.buffer_bytes += block.size();
  }
  give_labels(cases);
  return cases;
}

// With no disk cache, the time to compile is always that.
std::vector<ReplayDevice> open_devices(const BenchOptions& options) {
  std::vector<ReplayDevice> devices;
  for (const std::string& name : options.devices.empty() ? std::vector<std::string>{""} : options.devices) {
    ReplayDevice device(name, {.print = [](auto /*text*/) {}, .disk_cache = false});
    const auto is_same = [&](const ReplayDevice& other) {
      return name_of(other.usual().properties()) == name_of(device.usual().properties());
    };
    if (std::ranges::none_of(devices, is_same)) devices.push_back(std::move(device));
  }
  return devices;
}

// --save may name the baseline, to renew it.
void check_outputs(const BenchOptions& options) {
  refuse_to_replace("--chart", options.chart, "the file of --save", options.save);
  refuse_to_replace("--chart", options.chart, "the baseline", options.baseline);
  for (const std::string& input : options.inputs) {
    refuse_to_replace("--chart", options.chart, "a recording", input);
    refuse_to_replace("--save", options.save, "a recording", input);
  }
  for (const std::filesystem::path& output : {options.chart, options.save}) {
    if (!output.empty()) support::check_writable(output);
  }
}

// Times recordings on one device.
class Bench {
 public:
  Bench(ReplayDevice& device, const BenchOptions& options, Progress& progress)
      : device_(&device),
        options_(&options),
        progress_(&progress),
        limits_(device.usual(), Seconds(std::min(options.seconds, 1.0) / 4)) {}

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
    const Client& client = device_->client_for(saved);
    result.plane_dim = client.properties().plane_dim;
    result.note_on_planes = note_on_planes(saved, client.properties());
    const runtime::Replay replay(client, saved);
    const auto launch = [&] { replay.launch(); };
    const auto before = std::chrono::steady_clock::now();
    client.precompile([&](const Client& compiler) { replay.launch(compiler); });
    const Seconds compile = std::chrono::steady_clock::now() - before;
    launch();
    progress_->show("counting");
    result.is_reset = count_work(saved, replay, result) || options_->reset;

    MeasureOptions how{.duration = Seconds(options_->seconds), .cold_caches = result.cold};
    how.warm_up = std::min(how.duration / 4, Seconds(0.25));
    if (result.is_reset) how.prepare = [&] { replay.reset(); };
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      how.progress = [&](double done) { progress_->show(attempt == 0 ? "timing" : "timing again", done); };
      result.time = measure(client, launch, how);
      result.comparison = compare_with_before(result, options_->threshold_percent / 100);
      if (!result.comparison || result.comparison->verdict == Comparison::Verdict::same) break;
    }
    result.time.compile = compile;
  }

  // The replay has run once. Tells whether it may do other work when it runs on its own results.
  static bool count_work(const SavedLaunch& saved, const runtime::Replay& replay, BenchResult& result) {
    const std::optional<SavedLaunch> after = replay.works_in_place() ? std::optional(replay.download()) : std::nullopt;
    try {
      const ir::Work work = result.work.emplace(work_of(saved, result.plane_dim));
      const CubeCount grid = saved.cube_count;
      result.is_estimate = work.sampled_cubes != u64{grid.x} * grid.y * grid.z;
      return after && (may_stray_on_repeats(replay, saved, *after) ||
                       std::abs(work_of(*after, result.plane_dim).steps - work.steps) > 0.01 * work.steps);
    } catch (const Error& error) {
      result.why_uncounted = error.what();
      return after.has_value();
    }
  }

  ReplayDevice* device_;
  const BenchOptions* options_;
  Progress* progress_;
  Limits limits_;
};

std::vector<BenchResult> take_results(const BenchOptions& options) {
  const std::vector<BenchResult> cases = list_cases(options);
  std::optional<Baseline> baseline;
  if (!options.baseline.empty()) baseline.emplace(options.baseline);
  std::vector<ReplayDevice> devices = open_devices(options);
  std::vector<BenchResult> results;
  for (const ReplayDevice& device : devices) {
    for (BenchResult result : cases) {
      result.device = name_of(device.usual().properties());
      result.hardware = device.usual().properties().description;
      results.push_back(std::move(result));
    }
  }
  if (baseline) baseline->match(results);
  if (baseline && std::ranges::none_of(results, [](const BenchResult& each) { return each.before.has_value(); })) {
    throw Error(fmt::format(
        "{}: the baseline has none of these kernels with the same device, grid, scalars, size of buffers and --cold",
        options.baseline.string()));
  }

  Progress progress(results.size());
  for (std::size_t index = 0; index < devices.size(); ++index) {
    Bench(devices[index], options, progress).complete(std::span(results).subspan(index * cases.size(), cases.size()));
  }
  return results;
}

}  // namespace

void run_bench(const BenchOptions& options) {
  check_outputs(options);
  const std::vector<BenchResult> results = take_results(options);
  support::write_standard_output(options.json ? json_of(results) : table_of(results, !options.baseline.empty()));
  if (!options.chart.empty()) support::write_file(options.chart, roofline_of(results));
  if (!options.save.empty()) support::write_file(options.save, json_of(results));

  std::vector<std::string> slower;
  for (const BenchResult& result : results) {
    if (result.comparison && result.comparison->verdict == Comparison::Verdict::slower)
      slower.push_back(fmt::format("{} on {}", result.label, result.device));
  }
  if (!slower.empty())
    throw Error(fmt::format("slower than {}: {}", options.baseline.string(), fmt::join(slower, ", ")));
}

}  // namespace kiln::tools
