#pragma once

#include <kiln/ir/function.hpp>

#include <span>

#include "tools/package/package.hpp"

// The parts of an exported package. A kernel's function is named as Python calls it, and each back end defines
// `kernels::run_NAME(Call&)` for the binding to call.
namespace kiln::tools {

// Each kernel is compiled twice, and a call takes the first copy if its buffers allow.
struct Copy {
  const char* name;
  bool is_usual;
};
inline constexpr std::array kCopies{Copy{"usual", true}, Copy{"general", false}};

// Each adds its sources to the files, and gives its table. They throw an `Error` if the back end cannot take a kernel.
package::Cpu export_for_cpu(std::span<const ir::Function> kernels, Files& files);
package::Cuda export_for_cuda(std::span<const ir::Function> kernels, Files& files);
package::Rocm export_for_rocm(std::span<const ir::Function> kernels, Files& files);

// The C++ binding, the Python module and the README.
package::TvmFfi export_bindings(std::span<const ir::Function> kernels, const std::string& package_name, Files& files);

// Any text as a name that Python and C++ both take, and that none of the generated code uses.
std::string exported_name(std::string_view text);

}  // namespace kiln::tools
