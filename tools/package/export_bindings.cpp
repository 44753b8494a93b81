#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/runtime/host_numbers.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "package_templates.hpp"
#include "runtime/launch/launch_rules.hpp"
#include "tools/package/export.hpp"

namespace kiln::tools {
namespace {

// Python's keywords, and the names that the module itself uses. In C++ each name gets a prefix.
constexpr std::string_view kTaken =
    " False None True and as assert async await break class continue def del elif else except finally for from global "
    "if import in is lambda nonlocal not or pass raise return try while with yield "
    "annotations Any Sequence bool cubes float int CUBE_DIMS ";

// Leaves room for a prefix in a symbol.
constexpr std::size_t kMaxNameLength = 48;

constexpr const char* kCallHeader =
    R"(// Written by kiln package export. A kernel's source includes nothing of tvm-ffi's, which is slow to compile.
#pragma once

#include <cstdint>
#include <vector>

namespace kernels {

// The checked arguments of a `run_NAME`, which gives null, or else why it failed.
struct Call {
  uint64_t cubes() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }

  uint32_t grid[3] = {};
  std::vector<uint64_t> words;  // A buffer's address and its length in lines, or a number's bits.
  int device = 0;
  void* stream = nullptr;

  // No buffer overlaps another, is out of line, or has more than 2^30 elements. There is faster code for that.
  bool is_usual = true;
};

}  // namespace kernels
)";

struct DType {
  const char* code;  // DLPack's.
  std::string name;  // NumPy's and PyTorch's.
};

DType dtype_of(ir::Type type) {
  if (type.is_bool()) return {"kDLBool", "bool"};
  if (type.scalar == ir::Scalar::bf16) return {"kDLBfloat", "bfloat16"};
  if (type.scalar == ir::Scalar::e4m3) return {"kDLFloat8_e4m3fn", "float8_e4m3fn"};
  if (type.scalar == ir::Scalar::e5m2) return {"kDLFloat8_e5m2", "float8_e5m2"};
  if (type.is_float()) return {"kDLFloat", fmt::format("float{}", type.width())};
  return {type.is_signed() ? "kDLInt" : "kDLUInt", fmt::format("{}int{}", type.is_signed() ? "" : "u", type.width())};
}

// The largest double that a launch takes for a parameter of this float type. Positive doubles are ordered as their bits
// are, so bisection finds it from the launch's own rule.
double largest_argument(ir::Type type) {
  std::uint64_t taken = 0;
  auto refused = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  while (refused - taken > 1) {
    const std::uint64_t middle = taken + ((refused - taken) / 2);
    (detail::HostValue(ir::Scalar::f64, middle).in(type.scalar) ? taken : refused) = middle;
  }
  return std::bit_cast<double>(taken);
}

// One of a Python function's, in each place that names it.
struct Parameter {
  std::string name;
  std::string python_type;
  std::string python_argument;
  std::string cxx_type;
  std::string cxx_statement;
  std::string description;
};

class Signature {
 public:
  explicit Signature(const ir::Function& kernel) : kernel_(&kernel), rules_(runtime::narrow_read_rules(kernel)) {
    for (const ir::Resource& resource : kernel.resources) {
      if (resource.is_parameter()) slots_.push_back(&resource);
    }
    for (const auto& field : codegen::lay_out_arguments(kernel, codegen::Packing::signature, true).fields) {
      if (field.writes) written_.insert(field.parameter);
    }
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      Parameter parameter{.name = name_of(*slots_[slot])};
      if (slots_[slot]->space == ir::Space::buffer) {
        slot += describe_buffer(slot, parameter);
      } else {
        describe_number(slot, parameter);
      }
      parameters_.push_back(std::move(parameter));
    }
  }

  [[nodiscard]] std::string cxx() const {
    std::string declared;
    std::string body;
    for (const Parameter& parameter : parameters_) {
      declared += fmt::format(",\n    {} a_{}", parameter.cxx_type, parameter.name);
      body += fmt::format("  launch.{};\n", parameter.cxx_statement);
    }
    for (const runtime::LaunchRule& rule : rules_) {
      if (rule.kind == runtime::LaunchRule::Kind::most_cubes)
        body += fmt::format("  launch.limit_cubes({}, {}u);\n", static_cast<int>(rule.axis), rule.limit);
    }
    return fmt::format(R"(const char* run_{0}(Call& call);

static void call_{0}(int64_t x, int64_t y, int64_t z{1}) {{
  Launch launch("{0}", x, y, z, {2});
{3}  launch.run(run_{0});
}}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(launch_{0}, call_{0});

)",
                       kernel_->name, declared, kernel_->cube_dim.units(), body);
  }

  [[nodiscard]] std::string python() const {
    std::string declared;
    std::string described;
    std::string passed;
    for (const Parameter& parameter : parameters_) {
      declared += fmt::format("{}: {}, ", parameter.name, parameter.python_type);
      described += fmt::format("    {}: {}\n", parameter.name, parameter.description);
      passed += fmt::format("        {},\n", parameter.python_argument);
    }
    return fmt::format(R"(

def {0}({1}*, cubes: int | Sequence[int]) -> None:
    """Runs a grid of `cubes` cubes along x, y and z, each of {2} units.

{3}    """
    _native.launch_{0}(
        *_arguments.grid(cubes),
{4}    )
)",
                       kernel_->name, declared, cube(), described, passed);
  }

  [[nodiscard]] std::string markdown() const {
    std::string names;
    std::string rows;
    for (const Parameter& parameter : parameters_) {
      names += parameter.name + ", ";
      rows += fmt::format("| `{}` | {} |\n", parameter.name, parameter.description);
    }
    return fmt::format(
        "\n## `{}({}cubes=…)`\n\n| Argument | Must be |\n|---|---|\n{}| `cubes` | Up to three counts of cubes, each of "
        "{} units |\n",
        kernel_->name, names, rows, cube());
  }

  [[nodiscard]] std::string cube() const {
    return fmt::format("({}, {}, {})", kernel_->cube_dim.x, kernel_->cube_dim.y, kernel_->cube_dim.z);
  }

 private:
  [[nodiscard]] std::string name_of(const ir::Resource& resource) const {
    std::string name =
        resource.name.empty() ? fmt::format("arg{}", parameters_.size() + 1) : exported_name(resource.name);
    while (std::ranges::count(parameters_, name, &Parameter::name) > 0)
      name += fmt::format("_{}", parameters_.size() + 1);
    return name;
  }

  [[nodiscard]] bool is_narrow(std::size_t slot) const {
    return std::ranges::any_of(rules_, [&](const runtime::LaunchRule& rule) {
      return rule.kind != runtime::LaunchRule::Kind::most_cubes && rule.slot == slot;
    });
  }

  [[nodiscard]] bool is_extent(std::size_t slot, const std::string& name) const {
    return slot < slots_.size() && slots_[slot]->space == ir::Space::extent && slots_[slot]->name == name;
  }

  // A `Tensor` is a buffer that extents named shape0, stride0, shape1 and so on follow. Gives how many those are.
  std::size_t describe_buffer(std::size_t slot, Parameter& parameter) const {
    constexpr std::size_t kMaxRank = 32;
    std::size_t rank = 0;
    std::uint64_t narrow = 0;
    for (std::size_t next = slot + 1; rank < kMaxRank && is_extent(next, fmt::format("shape{}", rank)) &&
                                      is_extent(next + 1, fmt::format("stride{}", rank));
         next += 2, ++rank)
      narrow |= std::uint64_t{(is_narrow(next) ? 1U : 0U) | (is_narrow(next + 1) ? 2U : 0U)} << (2 * rank);

    const ir::Type type = slots_[slot]->type;
    const DType dtype = dtype_of(type);
    const bool is_written = written_.contains(slot);
    const std::string array =
        fmt::format("{{\"{0}\", {{{1}, {2}, 1}}, {3}, {4}}}, a_{0}", parameter.name, dtype.code,
                    8 * type.scalar_bytes(), type.lanes, is_narrow(slot) ? "UINT32_MAX" : "UINT64_MAX");
    parameter.python_type = "Any";
    parameter.python_argument =
        fmt::format("_arguments.tensor(\"{0}\", {0}, is_written={1})", parameter.name, is_written ? "True" : "False");
    parameter.cxx_type = "TensorView";
    parameter.cxx_statement = rank == 0 ? fmt::format("add_buffer({})", array)
                                        : fmt::format("add_tensor({}, {}, {:#x}u)", array, rank, narrow);
    parameter.description = fmt::format(
        "A tensor of {}, {}{}.{}", dtype.name, rank == 0 ? "contiguous" : fmt::format("of rank {}", rank),
        type.is_line() ? fmt::format(", in lines of {}", type.lanes) : "", is_written ? " It is written." : "");
    return 2 * rank;
  }

  void describe_number(std::size_t slot, Parameter& parameter) const {
    const ir::Type type = slots_[slot]->type;
    const std::string& name = parameter.name;
    if (!type.is_integer()) {
      parameter.python_type = type.is_bool() ? "bool" : "float";
      parameter.python_argument =
          fmt::format("_arguments.{0}(\"{1}\", {1})", type.is_bool() ? "boolean" : "real", name);
      parameter.cxx_type = type.is_bool() ? "bool" : "double";
      const std::string value = type.is_bool() ? "a_" + name
                                               : fmt::format(R"(launch.in_range("{0}", a_{0}, {1:a}, "{2}"))", name,
                                                             largest_argument(type), dtype_of(type).name);
      // A float type that is smaller than f32 reaches the kernel as a double, which the kernel itself rounds.
      parameter.cxx_statement = fmt::format("{}({})", type == ir::kF32 ? "add_f32" : "add_bits", value);
      parameter.description = fmt::format("A {}.", parameter.python_type);
      return;
    }
    if (is_extent(slot, "dense_stride")) {
      parameter.python_type = "int";
      parameter.python_argument = fmt::format("_arguments.dense_stride(\"{0}\", {0})", name);
      parameter.cxx_type = "int64_t";
      parameter.cxx_statement = fmt::format("add_bits(a_{})", name);
      parameter.description = "1: the kernel was compiled for neighbouring elements along this dimension.";
      return;
    }
    const ir::Type range = is_narrow(slot) ? ir::kU32 : type;
    const std::uint64_t most = range.all_ones() >> (range.is_signed() ? 1 : 0);
    parameter.python_type = "int";
    parameter.python_argument = fmt::format("_arguments.integer(\"{0}\", {0}, {1}, {2})", name,
                                            range.is_signed() ? range.extend(most + 1) : 0, most);
    parameter.cxx_type = "int64_t";
    parameter.cxx_statement = fmt::format("add_integer<{0}_t>(\"{1}\", a_{1})", dtype_of(range).name, name);
    parameter.description =
        fmt::format("{} that fits {}.", slots_[slot]->space == ir::Space::extent ? "A size or stride" : "An int",
                    dtype_of(range).name);
  }

  const ir::Function* kernel_;
  std::vector<runtime::LaunchRule> rules_;
  std::vector<const ir::Resource*> slots_;
  std::set<std::size_t> written_;
  std::vector<Parameter> parameters_;
};

}  // namespace

std::string exported_name(std::string_view text) {
  std::string name = codegen::safe_name(text).substr(0, kMaxNameLength);
  if (name.starts_with('_')) return "kernel" + name;
  return kTaken.find(fmt::format(" {} ", name)) == std::string_view::npos ? name : name + '_';
}

package::TvmFfi export_bindings(std::span<const ir::Function> kernels, const std::string& package_name, Files& files) {
  std::string cxx;
  std::string python;
  std::string markdown;
  Strings names;
  Strings cubes;
  for (const ir::Function& kernel : kernels) {
    const Signature signature(kernel);
    cxx += signature.cxx();
    python += signature.python();
    markdown += signature.markdown();
    names.push_back(fmt::format("\"{}\"", kernel.name));
    cubes.push_back(fmt::format("{}: {}", names.back(), signature.cube()));
  }
  const std::filesystem::path module = "tvm-ffi-ext/" + Package::python_name_of(package_name);
  files["call.h"] = kCallHeader;
  files["tvm-ffi-ext/launch.h"] = templates::kLaunch;
  files["tvm-ffi-ext/binding.cpp"] = fmt::format(R"(// Written by kiln package export.
#include <tvm/ffi/function.h>

#include "launch.h"

namespace kernels {{

using tvm::ffi::TensorView;

{}}}  // namespace kernels
)",
                                                 cxx);
  files[module / "_arguments.py"] = templates::kArguments;
  files[module / "__init__.py"] = fmt::format(
      R"("""Written by kiln package export. A tensor is anything with DLPack, such as NumPy's or PyTorch's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _arguments
from ._ops import ops as _native

__all__ = ["CUBE_DIMS", {}]

CUBE_DIMS = {{{}}}
{})",
      fmt::join(names, ", "), fmt::join(cubes, ", "), python);
  files["README.md"] = fmt::format(R"(# {}

Kernels that kiln exported as a `tvm-ffi` package. Build it with `kiln package build . --backend cpu` or with Hugging
Face's `kernel-builder`, and load it with `kernels.get_local_kernel`. It needs nothing of kiln's.
{})",
                                   package_name, markdown);
  // At -O3 a binding takes several times as long to compile.
  return {.src = {"call.h", "tvm-ffi-ext/launch.h", "tvm-ffi-ext/binding.cpp"}, .cxx_flags = Strings{"-O1"}};
}

}  // namespace kiln::tools
