#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "codegen/expansions/planes.hpp"
#include "runtime/memory/difference.hpp"
#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"
#include "tools/measure/clients.hpp"
#include "tools/measure/commands.hpp"
#include "tools/outputs.hpp"
#include "tools/written_files.hpp"

namespace kiln::tools {
namespace {

using runtime::SavedLaunch;

constexpr u64 kShownElements = 6;

// A buffer that the kernel may write.
class Output {
 public:
  Output(const SavedLaunch& saved, std::size_t index)
      : type_(saved.parameters()[index]->type.element()),
        argument_(saved.arguments[index]),
        name_(std::to_string(argument_.number)) {
    const auto is_same_argument = [&](const SavedLaunch::Argument& other) { return other.number == argument_.number; };
    const auto earlier = std::ranges::count_if(std::span(saved.arguments).first(index), is_same_argument);
    if (earlier != 0) name_ += fmt::format(".{}", earlier + 1);
  }

  [[nodiscard]] std::string title() const {
    return fmt::format("argument {}, {}[{}]", name_, to_string(type_), argument_.value);
  }
  [[nodiscard]] std::string file_name() const { return fmt::format("argument{}.{}", name_, to_string(type_)); }

  [[nodiscard]] std::string_view bytes_in(const SavedLaunch& launch) const {
    return launch.blocks[argument_.block].substr(argument_.offset, argument_.value * type_.bytes());
  }

  [[nodiscard]] std::string first_elements_in(const SavedLaunch& launch) const {
    std::string text;
    for (u64 index = 0; index < std::min(argument_.value, kShownElements); ++index) {
      ir::Bits bits = 0;
      std::memcpy(&bits, &bytes_in(launch)[index * type_.bytes()], type_.bytes());
      text += ' ' + runtime::scalar_text(type_.scalar, bits);
    }
    return argument_.value > kShownElements ? text + " ..." : text;
  }

  [[nodiscard]] std::optional<runtime::Difference> compare(const SavedLaunch& initial, const SavedLaunch& expected,
                                                           const SavedLaunch& actual,
                                                           std::optional<double> tolerance) const {
    const auto in = [&](const SavedLaunch& launch) { return std::as_bytes(std::span(bytes_in(launch))); };
    return runtime::find_difference(type_.scalar, in(initial), in(expected), in(actual), tolerance);
  }

 private:
  ir::Type type_;
  SavedLaunch::Argument argument_;
  std::string name_;
};

struct Outcome {
  DeviceProperties device;
  SavedLaunch memory;
  std::vector<Output> outputs{};
};

Outcome run_on(ReplayDevice& device, const SavedLaunch& saved) {
  const Client& client = device.client_for(saved);
  const runtime::Replay replay(client, saved);
  replay.launch();
  Outcome outcome{client.properties(), replay.download()};
  for (const std::size_t index : replay.outputs()) outcome.outputs.emplace_back(saved, index);
  return outcome;
}

void show_planes(const Outcome& outcome) {
  const std::string note = note_on_planes(outcome.memory, outcome.device);
  if (!note.empty()) support::write_standard_output(fmt::format("  {}\n", note));
}

void show(const Outcome& outcome) {
  const SavedLaunch& launch = outcome.memory;
  const CubeCount grid = launch.cube_count;
  const CubeDim cube = launch.function->cube_dim;
  std::string text = fmt::format("kernel {:?} ran on {}: ({}, {}, {}) cubes of ({}, {}, {})\n", launch.function->name,
                                 name_of(outcome.device), grid.x, grid.y, grid.z, cube.x, cube.y, cube.z);
  for (const Output& output : outcome.outputs)
    text += fmt::format("  {}:{}\n", output.title(), output.first_elements_in(launch));
  support::write_standard_output(text);
  show_planes(outcome);
}

void write_outputs(const RunOptions& options, const Outcome& outcome) {
  const std::filesystem::path& folder = options.output;
  const std::filesystem::path list = folder / ".kiln-written";
  WrittenFiles written(list);
  std::vector<support::FileContents> files;
  for (const Output& output : outcome.outputs) {
    const std::filesystem::path path = folder / output.file_name();
    const std::string_view bytes = output.bytes_in(outcome.memory);
    refuse_to_replace("-o", path, "the recording", options.input);
    if (std::error_code missing; is_regular_file(path, missing) && !written.has(output.file_name(), path))
      refuse_users_file(path);
    written.add(output.file_name(), bytes);
    files.push_back({path, bytes});
  }
  std::error_code status;
  std::filesystem::create_directories(folder, status);
  if (status) throw Error(fmt::format("{}: cannot create: {}", folder.string(), status.message()));
  const std::string text = written.text();
  files.push_back({list, text});
  support::write_files(files);
}

void compare(const SavedLaunch& saved, const Outcome& reference, const Outcome& outcome, const RunOptions& options) {
  show_planes(reference);
  const std::string here = name_of(outcome.device);
  const std::string there = name_of(reference.device);
  std::string differences;
  bool is_identical = true;
  for (const Output& output : outcome.outputs) {
    is_identical = is_identical && output.bytes_in(reference.memory) == output.bytes_in(outcome.memory);
    if (const auto found = output.compare(saved, reference.memory, outcome.memory, options.tolerance)) {
      differences += fmt::format("\n  {}: element {} is {} on {} and {} on {}; {} in all", output.title(), found->first,
                                 found->actual, here, found->expected, there, found->count);
    }
  }
  if (differences.empty()) {
    support::write_standard_output(
        fmt::format("{} and {} agree {}\n", here, there, is_identical ? "bit for bit" : "within the tolerance"));
    return;
  }
  if (outcome.device.plane_dim != reference.device.plane_dim && uses_planes(*saved.function)) {
    differences +=
        fmt::format("\nThe kernel uses planes, which have {} units on {} and {} on {}. KILN_PLANE_DIM sets that.",
                    outcome.device.plane_dim, here, reference.device.plane_dim, there);
  }
  throw Error(fmt::format("{}: {} and {} disagree{}", options.input.string(), here, there, differences));
}

}  // namespace

void run_replay(const RunOptions& options) {
  const SavedLaunch saved = SavedLaunch::load(options.input);
  ReplayDevice device(options.device, {});
  std::optional<ReplayDevice> reference;
  if (!options.reference.empty()) reference.emplace(options.reference, ClientOptions{.print = [](auto /*text*/) {}});
  const Outcome outcome = run_on(device, saved);
  show(outcome);
  if (!options.output.empty()) write_outputs(options, outcome);
  if (reference) compare(saved, run_on(*reference, saved), outcome, options);
}

}  // namespace kiln::tools
