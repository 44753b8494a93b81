#include "tools/explain/explain.hpp"

#include <kiln/support/isolated.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "codegen/expansions/planes.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/cuda/toolkit.hpp"
#include "support/files.hpp"
#include "support/os/shared_library.hpp"
#include "support/os/subprocess.hpp"
#include "tools/commands.hpp"
#include "tools/explain/explanation.hpp"
#include "tools/kernel_file.hpp"
#include "tools/outputs.hpp"

namespace kiln::tools {
namespace {

using runtime::SavedLaunch;

// A page holds some fifty copies of the kernel.
constexpr std::size_t kMaxPageOperations = 100'000;

struct Subject {
  ir::Function function;
  Specialisation specialisation;
  // Only a recording has these.
  ir::ProbedLaunch launch{};
  std::vector<u32> argument_numbers{};
  std::optional<SavedLaunch> saved{};
};

Subject read_recording(KernelFile file, const ExplainOptions& options) {
  if (options.overlapping || options.unaligned || options.large)
    throw UsageError("--overlapping, --unaligned and --large are for a .kir: a recording says how its buffers lie");
  Subject subject{.function = std::move(file.function),
                  .specialisation = file.launch->specialisation(),
                  .saved = std::move(file.launch)};
  const SavedLaunch& saved = *subject.saved;
  subject.launch.cube_count = {saved.cube_count.x, saved.cube_count.y, saved.cube_count.z};
  auto argument = saved.arguments.begin();
  for (const ir::Resource* parameter : saved.parameters()) {
    subject.launch.values.push_back(argument->value /
                                    (parameter->space == ir::Space::buffer ? parameter->type.lanes : 1));
    subject.argument_numbers.push_back(argument->number);
    ++argument;
  }
  return subject;
}

Subject read_text(ir::Function function, const ExplainOptions& options) {
  ir::prepare(function);  // Refuses a kernel while its places are still those of the file.
  trace_to_text_if_handwritten(function);
  Specialisation assumed = codegen::assume_of_buffers(
      function, {.exclusive = !options.overlapping, .aligned = !options.unaligned}, options.large);
  return {std::move(function), std::move(assumed)};
}

Subject read_subject(const ExplainOptions& options) {
  KernelFile file = KernelFile::read(options.input);
  Subject subject =
      file.launch ? read_recording(std::move(file), options) : read_text(std::move(file.function), options);
  trace_library_to_callers(subject.function);
  if (subject.saved) subject.saved->function = std::make_shared<const ir::Function>(subject.function);
  return subject;
}

std::string describe_setting(const Subject& subject) {
  const ir::Function& function = subject.function;
  const auto& buffers = subject.specialisation.buffers;
  using Facts = Specialisation::BufferFacts;
  return fmt::format("cubes of ({}, {}, {}), bounds {}; buffers {}, {} and {}", function.cube_dim.x,
                     function.cube_dim.y, function.cube_dim.z,
                     function.bounds == Bounds::checked ? "checked" : "unchecked",
                     std::ranges::all_of(buffers, &Facts::exclusive) ? "apart" : "overlapping",
                     std::ranges::all_of(buffers, &Facts::aligned) ? "aligned" : "unaligned",
                     subject.specialisation.large_buffers ? "large" : "not large");
}

// A mistake in the options ends the command before any compile.
std::vector<std::pair<const codegen::BackEnd*, codegen::TargetOptions>> choose_targets(const ExplainOptions& options) {
  std::vector<std::pair<const codegen::BackEnd*, codegen::TargetOptions>> chosen;
  for (const auto& [name, target, needs] : codegen::back_ends()) {
    if (target != nullptr && (options.targets.empty() || std::ranges::count(options.targets, name) > 0))
      chosen.push_back({target, {}});
  }
  for (const std::string& name : options.targets) codegen::find_back_end(name);
  for (const std::string& arch : options.archs) {
    bool is_used = false;
    for (auto& [target, settings] : chosen) {
      if (!takes_arch(*target, arch)) continue;
      if (!settings.arch.empty())
        throw UsageError(fmt::format("--arch {} and --arch {} are both for {}", settings.arch, arch, target->name));
      settings.arch = arch;
      is_used = true;
    }
    if (!is_used) throw UsageError(fmt::format("--arch {} is for none of the chosen targets", arch));
  }
  return chosen;
}

void add_sass(codegen::Transcript& transcript) {
  const auto program = support::find_program("nvdisasm", codegen::cuda::toolkit_paths("bin"));
  if (!program) throw Error("There is no SASS, since nvdisasm is not on the PATH or in the CUDA toolkit.");
  const support::Finished run = support::capture_program(
      {program->string(), "--print-code", "--print-line-info-inline", "/dev/stdin"}, transcript.cubin);
  if (!run.succeeded) throw Error("nvdisasm failed: " + run.output);
  transcript.code.push_back({"SASS", "asm", read_listing(run.output, codegen::Marks::assembly)});
}

// The program may have chosen its cube by the device's planes.
void note_other_planes(const Subject& subject, codegen::Transcript& transcript) {
  if (!subject.saved || transcript.plane_dim == 0 || transcript.plane_dim == subject.saved->plane_dim ||
      !uses_planes(subject.function))
    return;
  transcript.gaps.push_back(
      fmt::format("The launch was recorded with planes of {} units, and they have {} here. The program may choose "
                  "another cube for those.",
                  subject.saved->plane_dim, transcript.plane_dim));
}

void sample(const SavedLaunch& saved, const codegen::Target& target, double seconds, Explanation::Outcome& outcome) {
  try {
    outcome.profile = profile_launch(saved, target, std::chrono::duration<double>(seconds));
  } catch (const Error& error) {
    outcome.why_unsampled = outcome.transcript.with_real_paths(error.what());
  }
}

}  // namespace

void run_explain(const ExplainOptions& options) {
  refuse_to_replace("-o", options.page, "the input file", options.input);
  const auto targets = choose_targets(options);
  const Subject subject = read_subject(options);
  const ir::Function& function = subject.function;
  const SourceSearch search{options.input, options.source_folders};
  refuse_to_replace_sources("-o", options.page, function, search);
  const bool has_page = !options.page.empty();
  if (has_page && function.nodes.size() > kMaxPageOperations) {
    fail(function, {},
         fmt::format("a page holds at most {} operations, and it has {}. Without -o, the remarks are printed",
                     kMaxPageOperations, function.nodes.size()));
  }

  Explanation explanation{function.name, describe_setting(subject), read_sources(function, search)};
  // Sampling forks and needs the processor to itself, so it ends before any compiler's thread starts.
  for (const auto& [back_end, settings] : targets) {
    Explanation::Outcome& outcome = explanation.outcomes.emplace_back(std::string(back_end->name), function, has_page);
    outcome.transcript.launch = subject.launch;
    outcome.transcript.argument_numbers = subject.argument_numbers;
    if (outcome.target == "cpu" && subject.saved && !options.estimates)
      sample(*subject.saved, back_end->find(settings), options.seconds, outcome);
  }
  std::vector<std::future<void>> compiles;
  for (const auto& choice : targets) {
    codegen::Transcript& transcript = explanation.outcomes[compiles.size()].transcript;
    compiles.push_back(std::async(std::launch::async, [&] {
      explain(choice.first->find(choice.second), subject.specialisation, transcript);
      if (has_page && !transcript.cubin.empty()) add_sass(transcript);
    }));
  }
  // One target's refusal of the kernel leaves the others worth seeing, unless it was asked for by name.
  std::vector<std::string> refusals;
  for (std::size_t index = 0; index < compiles.size(); ++index) {
    codegen::Transcript& transcript = explanation.outcomes[index].transcript;
    try {
      compiles[index].get();
    } catch (const Error& error) {
      const std::string message = transcript.with_real_paths(error.what());
      if (transcript.code.empty() && (!options.targets.empty() || !targets[index].second.arch.empty()))
        throw Error(message);
      if (transcript.code.empty()) refusals.push_back(fmt::format("{} [{}]", message, targets[index].first->name));
      transcript.gaps.push_back(message);
    }
    note_other_planes(subject, transcript);
  }
  if (refusals.size() == targets.size())
    throw Error(
        fmt::format("{}: every target refuses the kernel:\n{}", options.input.string(), fmt::join(refusals, "\n")));
  for (Explanation::Outcome& outcome : explanation.outcomes)
    outcome.ranking = rank(outcome.transcript, outcome.profile.samples, options.keeps_trivial);
  if (has_page) support::write_file(options.page, to_page(explanation));
  support::write_standard_output(to_text(explanation));
}

}  // namespace kiln::tools
