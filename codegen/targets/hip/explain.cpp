#include "codegen/targets/hip/explain.hpp"

#include "codegen/explain/vendor_report.hpp"

namespace kiln::codegen::hip {
namespace {

// What clang's remarks and LLVM's assembly call the same numbers.
struct Labels {
  std::string_view vector, scalar, accumulator, vector_spills, scalar_spills, scratch, occupancy;
};
constexpr Labels kInRemarks{
    " VGPRs:", "SGPRs:", " AGPRs:", "VGPRs Spill:", "SGPRs Spill:", "[bytes/lane]:", "[waves/SIMD]:"};
constexpr Labels kInAssembly{"; NumVgprs:",        ".sgpr_count:",   "; NumAgprs:", ".vgpr_spill_count:",
                             ".sgpr_spill_count:", "; ScratchSize:", "; Occupancy:"};

void read_report(const GpuKernel& kernel, const VendorReport& report, const Labels& labels) {
  const std::uint32_t accumulators = report.number_or_zero(labels.accumulator);
  const std::uint32_t planes = report.number(labels.occupancy);
  kernel.options.transcript->resources = {
      {"registers", fmt::format("{} vector, {} scalar{}", report.number(labels.vector), report.number(labels.scalar),
                                accumulators == 0 ? "" : fmt::format(", {} accumulator", accumulators))},
      {"spills",
       fmt::format("{} vector, {} scalar", report.number(labels.vector_spills), report.number(labels.scalar_spills))},
      {"local memory", fmt::format("{} bytes", report.number(labels.scratch))},
      shared_memory_figure(kernel.shared_bytes),
      {"occupancy", fmt::format("{} plane{} on a SIMD", planes, planes == 1 ? "" : "s")}};
}

}  // namespace

void read_compiler_remarks(const GpuKernel& kernel, std::string_view log) {
  read_report(kernel, VendorReport(log), kInRemarks);
  kernel.options.transcript->resources_by = "HIPRTC";
}

void read_assembly_comments(const GpuKernel& kernel, std::string_view assembly) {
  read_report(kernel, VendorReport(assembly), kInAssembly);
  kernel.options.transcript->resources_by = "LLVM";
}

}  // namespace kiln::codegen::hip
