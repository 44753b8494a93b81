#pragma once

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <string_view>

#include "codegen/emit/gpu_kernel.hpp"
#include "codegen/explain/file_names.hpp"
#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {

// Reads the numbers in what a vendor's compiler says of a kernel's registers and memory.
class VendorReport {
 public:
  explicit VendorReport(std::string_view text) : text_(text) {}

  [[nodiscard]] std::uint32_t number(std::string_view after) const {
    if (const auto found = number_after(text_, after)) return *found;
    throw Error(fmt::format("the compiler's report has no {:?}", after));
  }

  [[nodiscard]] std::uint32_t number_before(std::string_view unit) const {
    const std::size_t end = text_.find(unit);
    if (end == std::string_view::npos) return number(unit);
    return VendorReport(text_.substr(text_.find_last_not_of("0123456789", end - 1) + 1)).number("");
  }

  [[nodiscard]] std::uint32_t number_or_zero(std::string_view after) const {
    return number_after(text_, after).value_or(0);
  }

 private:
  std::string_view text_;
};

// Starts a transcript's figures with what kiln itself knows, and calls `ask` to add what the vendor's tools say. If
// that fails, the reason becomes a gap.
template <class Ask>
void explain_with_vendor(const GpuKernel& kernel, const Ask& ask) {
  Transcript& transcript = *kernel.options.transcript;
  transcript.plane_dim = kernel.target.plane_dim;
  transcript.resources_by = "kiln";
  transcript.resources = {shared_memory_figure(kernel.shared_bytes)};
  try {
    ask();
  } catch (const Error& error) {
    transcript.gaps.push_back(transcript.with_real_paths(error.what()));
  }
}

}  // namespace kiln::codegen
