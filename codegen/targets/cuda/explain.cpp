#include "codegen/targets/cuda/explain.hpp"

#include "codegen/explain/vendor_report.hpp"
#include "codegen/targets/cuda/toolkit.hpp"

namespace kiln::codegen::cuda {

void explain_ptx(const GpuKernel& kernel, const std::string& ptx) {
  Transcript& transcript = *kernel.options.transcript;
  transcript.code.push_back({"PTX", "ptx", read_listing(ptx, Marks::assembly)});
  std::string log;
  transcript.cubin = assemble_ptx(ptx, kernel.target.arch, &log);
  // Routines that were not inlined have entries of their own.
  const VendorReport report(
      std::string_view(log).substr(std::min(log.find("Function properties for " + kernel.symbol), log.size())));
  const Usage usage{static_cast<std::uint32_t>(kernel.function.cube_dim.units()), report.number("Used"),
                    kernel.shared_bytes};
  transcript.resources_by = "ptxas";
  transcript.resources = {
      {"registers", std::to_string(usage.registers)},
      {"spills", fmt::format("{} bytes stored, {} loaded", report.number_before(" bytes spill stores"),
                             report.number_before(" bytes spill loads"))},
      {"local memory", fmt::format("{} bytes", report.number_before(" bytes stack frame"))},
      shared_memory_figure(kernel.shared_bytes)};
  transcript.resources.push_back({"occupancy", occupancy(kernel.target, usage)});
}

}  // namespace kiln::codegen::cuda
