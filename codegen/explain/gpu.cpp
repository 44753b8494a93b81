// Takes a kernel through a GPU's route, and reads what the vendor's tools say of it.
#include "codegen/explain/transcript.hpp"

#include <fmt/format.h>

#include "codegen/explain/emulation.hpp"
#include "codegen/explain/file_names.hpp"
#include "codegen/gpu/steps.hpp"
#include "codegen/emit/llvm/disassembler.hpp"

namespace kiln::codegen {
namespace {

class Report {
 public:
  explicit Report(std::string_view text) : text_(text) {}

  [[nodiscard]] std::uint32_t number(std::string_view after) const {
    if (const auto found = number_after(text_, after)) return *found;
    throw Error(fmt::format("the compiler's report has no {:?}", after));
  }

  [[nodiscard]] std::uint32_t number_before(std::string_view unit) const {
    const std::size_t end = text_.find(unit);
    if (end == std::string_view::npos) return number(unit);
    return Report(text_.substr(text_.find_last_not_of("0123456789", end - 1) + 1)).number("");
  }

  [[nodiscard]] std::uint32_t number_or_zero(std::string_view after) const {
    return number_after(text_, after).value_or(0);
  }

 private:
  std::string_view text_;
};

Transcript::Figure shared_memory(const VendorKernel& kernel) {
  return {"shared memory", fmt::format("{} bytes", kernel.shared_bytes)};
}

void explain_ptx(const VendorKernel& kernel, const std::string& ptx, Transcript& transcript) {
  transcript.code.push_back({"PTX", "ptx", read_listing(ptx, Marks::assembly)});
  std::string log;
  transcript.cubin = assemble_ptx(ptx, kernel.target.options.arch, &log);
  // Routines that were not inlined have entries of their own.
  const Report report(
      std::string_view(log).substr(std::min(log.find("Function properties for " + kernel.symbol), log.size())));
  const NvidiaUsage usage{static_cast<std::uint32_t>(kernel.function.cube_dim.units()), report.number("Used"),
                          kernel.shared_bytes};
  transcript.resources_by = "ptxas";
  transcript.resources = {
      {"registers", std::to_string(usage.registers)},
      {"spills", fmt::format("{} bytes stored, {} loaded", report.number_before(" bytes spill stores"),
                             report.number_before(" bytes spill loads"))},
      {"local memory", fmt::format("{} bytes", report.number_before(" bytes stack frame"))},
      shared_memory(kernel)};
  transcript.resources.push_back({"occupancy", nvidia_occupancy(kernel.target, usage)});
}

// What clang's remarks and LLVM's assembly call the same numbers.
struct AmdLabels {
  std::string_view vector, scalar, accumulator, vector_spills, scalar_spills, scratch, occupancy;
};
constexpr AmdLabels kInRemarks{
    " VGPRs:", "SGPRs:", " AGPRs:", "VGPRs Spill:", "SGPRs Spill:", "[bytes/lane]:", "[waves/SIMD]:"};
constexpr AmdLabels kInAssembly{"; NumVgprs:",        ".sgpr_count:",   "; NumAgprs:", ".vgpr_spill_count:",
                                ".sgpr_spill_count:", "; ScratchSize:", "; Occupancy:"};

void read_amd_report(const VendorKernel& kernel, const Report& report, const AmdLabels& labels,
                     Transcript& transcript) {
  const std::uint32_t accumulators = report.number_or_zero(labels.accumulator);
  const std::uint32_t planes = report.number(labels.occupancy);
  transcript.resources = {
      {"registers", fmt::format("{} vector, {} scalar{}", report.number(labels.vector), report.number(labels.scalar),
                                accumulators == 0 ? "" : fmt::format(", {} accumulator", accumulators))},
      {"spills",
       fmt::format("{} vector, {} scalar", report.number(labels.vector_spills), report.number(labels.scalar_spills))},
      {"local memory", fmt::format("{} bytes", report.number(labels.scratch))},
      shared_memory(kernel),
      {"occupancy", fmt::format("{} plane{} on a SIMD", planes, planes == 1 ? "" : "s")}};
}

void explain_hip(const VendorKernel& kernel, const std::string& source, Transcript& transcript) {
  const GpuOptions& options = kernel.target.options;
  std::string log;
  const std::string object = run_vendor_compiler(
      {kernel.symbol, source, {"-Rpass-analysis=kernel-resource-usage"}, &log}, GpuRoute::hip, options);
  transcript.resources_by = "HIPRTC";
  read_amd_report(kernel, Report(log), kInRemarks, transcript);
  transcript.code.push_back({"GCN", "asm", disassemble(object, amd_machine(kernel.target))});
}

}  // namespace

void explain_for_gpu(GpuTarget target, const Specialisation& specialisation, Transcript& transcript) {
  target.launch_finds_interior = true;
  target.options.source_lines = true;
  target.options.stage = GpuStage::source;
  transcript.processor = target.options.arch;
  transcript.plane_dim = target.plane_dim;
  transcript.has_matrix_instructions = !matrix_shapes(target).empty();
  const VendorKernel kernel = prepare_gpu_kernel(target, transcript.prepared(), specialisation, &transcript);
  remark_on_slow_operations(kernel.function, transcript);
  const std::string source = emit_for_route(kernel).source;
  transcript.resources_by = "kiln";
  transcript.resources = {shared_memory(kernel)};
  try {
    switch (target.route) {
      case GpuRoute::cuda: {
        transcript.code.push_back({"CUDA C++", "cpp", read_listing(source, Marks::c_family)});
        const GpuOptions to_ptx{target.options.arch, GpuStage::loadable, true};
        explain_ptx(kernel, run_vendor_compiler({kernel.symbol, source}, target.route, to_ptx), transcript);
        break;
      }
      case GpuRoute::nvptx: explain_ptx(kernel, source, transcript); break;
      case GpuRoute::hip:
        transcript.code.push_back({"HIP C++", "cpp", read_listing(source, Marks::c_family)});
        explain_hip(kernel, source, transcript);
        break;
      case GpuRoute::amdgpu:
        transcript.code.push_back({"GCN", "asm", read_listing(source, Marks::assembly)});
        transcript.resources_by = "LLVM";
        read_amd_report(kernel, Report(source), kInAssembly, transcript);
        break;
    }
  } catch (const Error& error) {
    transcript.gaps.push_back(transcript.with_real_paths(error.what()));
  }
}

}  // namespace kiln::codegen
