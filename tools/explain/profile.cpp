#include "tools/explain/profile.hpp"

#include <cstdlib>

#include "codegen/explain/file_names.hpp"
#include "codegen/targets/cpu/jit/loader.hpp"
#include "support/os/sampler.hpp"

namespace kiln::tools {
namespace {

using codegen::LineId;

constexpr u64 kWantedSamples = 200;
constexpr u64 kFewestSamples = 30;

// Numbers the lines of a kernel. Code that has no line counts as the first.
std::map<LineId, std::size_t> number_lines(const ir::Function& function) {
  std::map<LineId, std::size_t> numbers{{LineId{}, 0}};
  for (const ir::Node& node : function.nodes) numbers.emplace(LineId::of(node.location), numbers.size());
  return numbers;
}

// This runs in the child, which may change its environment and the loader as it likes.
support::SampledWork prepare_replay(const runtime::SavedLaunch& saved, const codegen::Target& target,
                                    const std::map<LineId, std::size_t>& numbers) {
  for (const char* variable : {"KILN_RECORD", "KILN_DUMP", "KILN_TRACE", "KILN_LOG"}) unsetenv(variable);
  setenv("KILN_DEBUG_INFO", "1", 1);
  const auto loaded = std::make_shared<std::vector<codegen::LineRange>>();
#ifdef KILN_HAS_CPU
  codegen::keep_lines_of_moved_code();
  codegen::observe_loaded_lines([loaded](std::vector<codegen::LineRange> lines) { *loaded = std::move(lines); });
#endif
  const Client client = Client::open(
      "cpu", {.plane_dim = target.plane_dim, .arch = target.arch, .print = [](auto /*text*/) {}, .disk_cache = false});
  const runtime::Replay replay(client, saved);
  client.precompile([&](const Client& compiler) { replay.launch(compiler); });

  support::SampledWork work;
  for (const auto& [start, end, file, line] : *loaded) {
    const auto number = numbers.find({codegen::plain_file_in(file).value_or(0), line});
    work.ranges.push_back({start, end, number != numbers.end() ? number->second : 0});
  }
  // A kernel that reads its own results might do other work the next time.
  work.round = [client, replay] {
    replay.launch();
    client.sync();
    if (replay.works_in_place()) replay.reset();
  };
  return work;
}

}  // namespace

Profile profile_launch(runtime::SavedLaunch saved, const codegen::Target& target,
                       std::chrono::duration<double> duration) {
  ir::Function function = *saved.function;
  for (std::size_t file = 0; file < function.files.size(); ++file)
    function.files[file] = codegen::plain_file_name(file);
  const std::map<LineId, std::size_t> numbers = number_lines(function);
  saved.function = std::make_shared<const ir::Function>(std::move(function));
  const support::Samples samples = support::sample_in_child(numbers.size(), duration, kWantedSamples,
                                                            [&] { return prepare_replay(saved, target, numbers); });
  Profile profile{.launches = samples.rounds};
  for (const auto& [line, number] : numbers) {
    profile.samples[line] = static_cast<double>(samples.counters[number]);
    profile.total += samples.counters[number];
  }
  if (profile.total < kFewestSamples) throw Error("too few samples fell in the kernel; a longer --time may help");
  return profile;
}

}  // namespace kiln::tools
