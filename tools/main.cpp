#include <kiln/support/isolated.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>

#include "codegen/registry.hpp"
#include "support/files.hpp"
#include "support/os/process.hpp"
#include "tools/commands.hpp"
#include "tools/explain/explain.hpp"
#include "tools/measure/commands.hpp"
#include "tools/package/subcommands.hpp"
#include "tools/printable.hpp"

namespace kiln::tools {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

// An empty value, as from a variable that is not set, must not pass for an option that was left out.
void refuse_empty(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option->get_expected_min() > 0)
      option->check([](const std::string& value) -> std::string { return value.empty() ? "the value is empty" : ""; });
  }
  for (CLI::App* command : app.get_subcommands({})) refuse_empty(*command);
}

// With those that this build lacks, so that asking for one is answered with the reason.
std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const codegen::RegisteredBackEnd& known : codegen::back_ends()) names.emplace_back(known.name);
  return names;
}

void add_target_options(CLI::App& command, codegen::TargetOptions& options) {
  command.add_option("--arch", options.arch,
                     "The processor, such as x86-64-v3, sm_90 or gfx942; by default the target's usual one");
  command.add_option("--plane-dim", options.plane_dim, "The units in a plane; by default the processor's")
      ->check(CLI::Range(1, 64));
}

// Unlike `CLI::Range`, it refuses a NaN.
CLI::Validator between(double least, double most) {
  const auto check = [=](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return number >= least && number <= most ? "" : fmt::format("{} is not from {} to {}", text, least, most);
  };
  return {check, ""};
}

void add_devices(CLI::App& app) {
  app.add_subcommand("devices", "List each device with its properties, or why it is absent")
      ->footer("Example:\n  kiln devices")
      ->callback(run_devices);
}

void add_compile(CLI::App& app) {
  static const std::map<std::string, Emit> emits{
      {"source", Emit::source}, {"binary", Emit::binary}, {"report", Emit::report}, {"library", Emit::library}};
  const auto options = std::make_shared<CompileOptions>();
  CLI::App& command =
      *app.add_subcommand("compile", "Compile a .kir file or a recording for a target, which need not be here");
  command.add_option("FILE", options->input, "The kernel, as KILN_DUMP=DIR or KILN_RECORD=DIR writes it")
      ->required()
      ->type_name("");
  command.add_option("--target", options->target, "What to compile for")
      ->required()
      ->check(CLI::IsMember(target_names()));
  add_target_options(command, options->target_options);
  command.add_flag("--source-lines", options->source_lines, "Mark the code with its C++ lines");
  command
      .add_option_function<std::string>(
          "--emit", [options](const std::string& name) { options->emit = emits.at(name); },
          "What to write; by default the source")
      ->check(CLI::IsMember(emits));
  command.add_option("-o,--output", options->output, "Write here, not to the standard output")->type_name("OUT");
  command.add_flag("--assume-exclusive", options->assume_exclusive, "No buffer overlaps another");
  command.add_flag("--assume-aligned", options->assume_aligned, "Each buffer is aligned to its line");
  command.add_flag("--assume-small", options->assume_small, "No buffer holds more than 2^30 scalars");
  command.add_flag("--assume-device-memory", options->assume_device_memory,
                   "On AMD, no buffer is pinned or managed memory");
  command.footer("Example:\n  kiln compile axpy.kir --target cpu --arch x86-64-v3 --emit binary -o axpy.o");
  command.callback([options] { run_compile(*options); });
}

void add_opt(CLI::App& app) {
  const auto options = std::make_shared<OptOptions>();
  CLI::App& command = *app.add_subcommand("opt", "Run the compiler's passes on a .kir file, and print the result");
  command.add_option("FILE", options->input, "The kernel")->type_name("");
  command.add_option("--pass", options->passes, "A pass to run. Several run in the order given")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  command.add_option("--target", options->target, "What the expansions are for; by default cuda")
      ->check(CLI::IsMember(target_names()));
  add_target_options(command, options->target_options);
  command.add_option("-o,--output", options->output, "Write here, not to the standard output")->type_name("OUT");
  command.add_flag("--list", options->lists_passes, "List the target's passes");
  command.footer("Example:\n  kiln opt axpy.kir --pass insert_bounds_checks --pass fold_ranges");
  command.callback([options] { run_opt(*options); });
}

void add_explain(CLI::App& app) {
  const auto options = std::make_shared<ExplainOptions>();
  CLI::App& command = *app.add_subcommand("explain", "Rank a kernel's lines by their time, and show what each became");
  command.add_option("FILE", options->input, "The kernel, as KILN_DUMP=DIR or KILN_RECORD=DIR writes it")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", options->page, "Also write a page with the C++, the IR and each target's code")
      ->type_name("PAGE.html");
  const auto add_list = [&](const char* name, auto& list, const char* help) {
    return command.add_option(name, list, help)->allow_extra_args(false);
  };
  add_list("--target", options->targets, "A target to show; by default all")
      ->delimiter(',')
      ->check(CLI::IsMember(target_names()));
  add_list("--arch", options->archs, "A processor, such as znver4, sm_90 or gfx942, for the targets of its kind")
      ->delimiter(',');
  add_list("--source-dir", options->source_folders, "Where to look for C++ files that are not at their paths")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""));
  command.add_flag("--all", options->keeps_trivial, "Also show the remarks that cost little");
  command.add_option("--time", options->seconds, "How long to sample a recording on the CPU; by default 1")
      ->type_name("SECONDS")
      ->check(between(0.01, 3600));
  command.add_flag("--estimate", options->estimates, "Rank by estimated cost, and do not run a recording")
      ->excludes("--time");
  command.add_flag("--overlapping", options->overlapping, "As for a launch whose buffers overlap");
  command.add_flag("--unaligned", options->unaligned, "As for one whose buffers are not aligned to their lines");
  command.add_flag("--large", options->large, "As for one with a buffer of more than 2^30 scalars");
  command.footer("Example:\n  kiln explain transpose.kir --arch sm_90 -o transpose.html");
  command.callback([options] { run_explain(*options); });
}

void add_cache(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("cache", "Look at or empty the disk cache, which KILN_CACHE_DIR can move");
  command.require_subcommand(1);
  command.footer("Example:\n  kiln cache info");
  command.add_subcommand("info", "Show its folder, contents and limit")
      ->footer("Example:\n  kiln cache info")
      ->callback(run_cache_info);
  command.add_subcommand("clear", "Remove its kernels and tuning results")
      ->footer("Example:\n  KILN_CACHE_DIR=cache kiln cache clear")
      ->callback(run_cache_clear);
}

void add_run(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = *app.add_subcommand("run", "Replay a recorded launch, and compare two devices' results");
  command.add_option("FILE", options->input, "The launch, as KILN_RECORD=DIR writes it")->required()->type_name("");
  command.add_option("--device", options->device, "Where to run it; by default KILN_DEVICE, or else the fastest")
      ->type_name("D");
  CLI::Option* compare =
      command.add_option("--compare", options->reference, "Run it here too, and exit 1 if the results differ")
          ->type_name("D");
  command
      .add_option("--tolerance", options->tolerance,
                  "How far floats may differ, relative to their size; by default the root of their type's epsilon")
      ->check(between(0, 1e9))
      ->needs(compare);
  command.add_option("-o,--output", options->output, "Write the bytes of each buffer that it writes into this folder")
      ->type_name("DIR");
  command.footer("Example:\n  kiln run launches/axpy-*.krec --device vulkan --compare interp");
  command.callback([options] { run_replay(*options); });
}

void add_bench(CLI::App& app) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = *app.add_subcommand("bench", "Time recorded launches against their devices' limits");
  command.add_option("FILE", options->inputs, "Launches, as KILN_RECORD=DIR writes them")->required()->type_name("");
  command.add_option("--device", options->devices, "Where to run them; by default KILN_DEVICE, or else the fastest")
      ->type_name("D[,D...]")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--time", options->seconds, "How long to sample each; by default 1")
      ->type_name("SECONDS")
      ->check(between(0, 3600));
  command.add_flag("--cold", options->cold, "Push the data out of the caches before each launch");
  command.add_flag("--reset", options->reset,
                   "Restore the buffers before each launch, even if no need for that is seen");
  command.add_flag("--json", options->json, "Print JSON in place of the table");
  command.add_option("--chart", options->chart, "Write a roofline chart")->type_name("OUT.svg");
  command.add_option("--save", options->save, "Write the JSON, to serve as a baseline")->type_name("OUT.json");
  CLI::Option* baseline =
      command.add_option("--baseline", options->baseline, "Compare with saved results, and exit 1 if one is slower")
          ->type_name("FILE.json");
  command.add_option("--threshold", options->threshold_percent, "The least change that counts; by default 5")
      ->type_name("PERCENT")
      ->check(between(0, 1e6))
      ->needs(baseline);
  command.footer("Example:\n  kiln bench launches/*.krec --device cpu,vulkan --chart roofline.svg --save before.json");
  command.callback([options] { run_bench(*options); });
}

void add_package_check(CLI::App& package) {
  const auto options = std::make_shared<PackageCheckOptions>();
  CLI::App& command = *package.add_subcommand("check", "Validate a build.toml of edition 3 to 6, and run nothing");
  command.add_option("DIR", options->package, "The package, or its manifest")->required()->type_name("");
  command.add_flag("--no-sources", options->no_sources, "Do not look for the files that it lists");
  command.add_flag("--json", options->json, "Print it in JSON, as edition 5 or its own if that is later");
  command.add_flag("--toml", options->toml, "Print it without its comments, as edition 5 or its own if that is later")
      ->excludes("--json");
  command.footer("Example:\n  kiln package check relu --json");
  command.callback([options] { run_package_check(*options); });
}

std::shared_ptr<PackageBuildOptions> add_build_options(CLI::App& command) {
  auto options = std::make_shared<PackageBuildOptions>();
  command.add_option("DIR", options->package, "The package")->required()->type_name("");
  command.add_option("--backend", options->backend, "What to build for")
      ->required()
      ->check(CLI::IsMember({"cpu", "cuda", "metal", "rocm", "xpu", "cann", "neuron", "tpu"}));
  command
      .add_option("--arch", options->archs, "GPUs in place of the toolkit's whole list, such as 8.0,9.0+PTX or gfx942")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--dependency", options->dependencies, "Where a dependency such as cutlass_3_6 is")
      ->type_name("NAME=FOLDER")
      ->allow_extra_args(false);
  command.add_option("--python", options->python, "The Python that has torch or tvm-ffi; by default the active one");
  return options;
}

void add_package_builds(CLI::App& package) {
  CLI::App& plan =
      *package.add_subcommand("plan", "Print a build's compile_commands.json, with no need of a toolchain");
  const auto for_plan = add_build_options(plan);
  plan.add_option("--cuda-version", for_plan->cuda_version, "The toolkit to plan for; by default nvcc's, or else 13.0");
  plan.footer("Example:\n  kiln package plan relu --backend cuda > relu/compile_commands.json");
  plan.callback([for_plan] { run_package_plan(*for_plan); });

  CLI::App& build = *package.add_subcommand("build", "Build a package into DIR/build, for the kernels Python package");
  const auto for_build = add_build_options(build);
  build.add_option("-j,--jobs", for_build->jobs, "How many compilers run at once; by default Ninja's choice");
  build.add_flag("-v,--verbose", for_build->verbose, "Show each command");
  build.footer("Example:\n  kiln package build gemm --backend cuda --arch 9.0 --dependency cutlass_3_6=../cutlass");
  build.callback([for_build] { run_package_build(*for_build); });
}

void add_package_export(CLI::App& package) {
  const auto options = std::make_shared<PackageExportOptions>();
  CLI::App& command =
      *package.add_subcommand("export", "Write kernels as a tvm-ffi package that needs nothing of kiln's");
  command.add_option("FILE", options->kernels, "The kernels, as KILN_DUMP=DIR writes them")->required()->type_name("");
  command.add_option("-o,--output", options->folder, "The package's folder")->required()->type_name("DIR");
  command.add_option("--name", options->name, "The package's name; by default the folder's");
  command.add_option("--license", options->license, "Such as Apache-2.0; by default unknown");
  command.add_option("--backend", options->backends, "What to write sources for; by default all")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"cpu", "cuda", "rocm"}));
  command.add_flag("--force", options->force, "Replace files that are there");
  command.footer("Example:\n  kiln package export dump/axpy-*.kir -o axpy --license MIT");
  command.callback([options] { run_package_export(*options); });
}

void add_package(CLI::App& app) {
  CLI::App& package = *app.add_subcommand("package", "Check, build and export Hugging Face kernel packages");
  package.require_subcommand(1);
  package.footer("Example:\n  kiln package build relu --backend cpu");
  add_package_check(package);
  add_package_builds(package);
  add_package_export(package);
}

int run(int argc, char** argv) {
  CLI::App app("Compiles and inspects kiln kernels.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Example:\n  kiln compile axpy.kir --target cpu");
  add_devices(app);
  add_compile(app);
  add_opt(app);
  add_explain(app);
  add_cache(app);
  add_run(app);
  add_bench(app);
  add_package(app);
  refuse_empty(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream help;
    std::ostringstream complaint;
    if (app.exit(error, help, complaint) != 0) {
      std::cerr << printable_lines(complaint.str());
      return kBadUsage;
    }
    support::write_standard_output(help.str());
    return 0;
  }
  if (app.get_subcommands().empty()) throw UsageError(app.help());
  return 0;
}

}  // namespace
}  // namespace kiln::tools

int main(int argc, char** argv) {
  // wgpu has Mesa look for a Wayland display, which complains where there can be none, unless it is given a whole path.
  if (std::getenv("XDG_RUNTIME_DIR") == nullptr) kiln::support::set_default_variable("WAYLAND_DISPLAY", "/");
  using namespace kiln::tools;
  // A limit on file sizes is then a write error, which is reported and cleaned up after.
  kiln::support::ignore_file_size_signal();
  try {
    return kiln::support::isolated(0, [&] { return run(argc, argv); });
  } catch (const UsageError& error) {
    std::cerr << printable_lines(error.what()) << '\n';
    return kBadUsage;
  } catch (const std::exception& error) {
    std::cerr << printable_lines(error.what()) << '\n';
  }
  return kBadInput;
}
