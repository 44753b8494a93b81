#include <kiln/ir/text.hpp>
#include <kiln/support/error.hpp>
#include <kiln/targets/nvptx.hpp>

#include <fmt/format.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <filesystem>

#include "codegen/emit/llvm/debug_lines.hpp"
#include "codegen/emit/llvm/gpu_emitter.hpp"
#include "codegen/emit/llvm/target_machine.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "codegen/emit/vendor_compiler.hpp"
#include "codegen/explain/vendor_report.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/cuda/architectures.hpp"
#include "codegen/targets/cuda/dialect.hpp"
#include "codegen/targets/cuda/explain.hpp"
#include "codegen/targets/cuda/toolkit.hpp"
#include "support/environment.hpp"
#include "support/os/shared_library.hpp"

namespace kiln::codegen::nvptx {
namespace {

using ir::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

class Nvptx final : public GpuIntrinsics {
 public:
  explicit Nvptx(const GpuKernel& kernel) : kernel_(&kernel) {}

  void mark_kernel(llvm::Function& entry) const override {
    const CubeDim block = kernel_->function.cube_dim;
    entry.setCallingConv(llvm::CallingConv::PTX_Kernel);
    llvm_versions::require_ptx_block(entry, {block.x, block.y, block.z});
  }

  Value* position(LlvmBuilder& b, Op op, std::size_t axis) const override {
    constexpr std::array kUnit{intrinsic::nvvm_read_ptx_sreg_tid_x, intrinsic::nvvm_read_ptx_sreg_tid_y,
                               intrinsic::nvvm_read_ptx_sreg_tid_z};
    constexpr std::array kCube{intrinsic::nvvm_read_ptx_sreg_ctaid_x, intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                               intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    constexpr std::array kCount{intrinsic::nvvm_read_ptx_sreg_nctaid_x, intrinsic::nvvm_read_ptx_sreg_nctaid_y,
                                intrinsic::nvvm_read_ptx_sreg_nctaid_z};
    return llvm_versions::call_intrinsic(b, (op == Op::unit_pos ? kUnit : op == Op::cube_pos ? kCube : kCount)[axis]);
  }

  void barrier(LlvmBuilder& b, Op op) const override {
    if (op == Op::sync_cube) {
      llvm_versions::emit_ptx_barrier(b);
    } else {
      llvm_versions::call_intrinsic(b, intrinsic::nvvm_bar_warp_sync, {plane_mask(b)});
    }
  }

  void fence(LlvmBuilder& b, ir::Space scope) const override {
    llvm_versions::emit_ptx_fence(b, scope == ir::Space::shared);
  }

  Value* ballot(LlvmBuilder& b, Value* vote) const override {
    return llvm_versions::call_intrinsic(b, intrinsic::nvvm_vote_ballot_sync, {plane_mask(b), vote});
  }

  Value* shuffle(LlvmBuilder& b, Op op, Value* word, Value* amount) const override {
    const auto form = op == Op::plane_shuffle_xor    ? intrinsic::nvvm_shfl_sync_bfly_i32
                      : op == Op::plane_shuffle_up   ? intrinsic::nvvm_shfl_sync_up_i32
                      : op == Op::plane_shuffle_down ? intrinsic::nvvm_shfl_sync_down_i32
                                                     : intrinsic::nvvm_shfl_sync_idx_i32;
    Value* furthest_source = b.getInt32(op == Op::plane_shuffle_up ? 0 : 31);
    return llvm_versions::call_intrinsic(b, form, {plane_mask(b), word, amount, furthest_source});
  }

  // Calls into libdevice. Without it, the expansions have left only `rsqrt`.
  Value* own_function(LlvmBuilder& b, const ir::Node& node, llvm::ArrayRef<Value*> operands) const override {
    const Op op = node.op;
    if (info(op).effect == ir::Effect::plane)
      return llvm_versions::call_intrinsic(b, redux(node), {operands[0], plane_mask(b)});
    if (op == Op::packed_dot) return llvm_versions::emit_ptx_dp4a(b, node.type.is_signed(), operands);
    llvm::Type* type = operands.back()->getType();
    const bool is_float = type->isFloatTy();
    const bool is_rough = is_float && kernel_->function.math == Math::fast;
    if (op == Op::rsqrt && is_float) return llvm_versions::call_intrinsic(b, intrinsic::nvvm_rsqrt_approx_f, operands);
    if (op == Op::div && is_rough) return llvm_versions::call_intrinsic(b, intrinsic::nvvm_div_approx_f, operands);
    if (!is_math_function(op)) return nullptr;
    const bool has_rough = op == Op::exp || op == Op::log || op == Op::sin || op == Op::cos;
    const std::string name =
        fmt::format("__nv_{}{}{}", is_rough && has_rough ? "fast_" : "", info(op).name, is_float ? "f" : "");
    const std::vector<llvm::Type*> parameters(operands.size(), type);
    return b.CreateCall(
        b.GetInsertBlock()->getModule()->getOrInsertFunction(name, llvm::FunctionType::get(type, parameters, false)),
        operands);
  }

  [[nodiscard]] const char* atomic_scope(ir::Space space) const override {
    return space == ir::Space::shared ? "block" : "device";
  }

  [[nodiscard]] bool atomic_add_flushes() const override { return true; }

 private:
  static intrinsic::ID redux(const ir::Node& node) {
    const bool is_signed = node.type.is_signed();
    if (node.op == Op::plane_min) return is_signed ? intrinsic::nvvm_redux_sync_min : intrinsic::nvvm_redux_sync_umin;
    if (node.op == Op::plane_max) return is_signed ? intrinsic::nvvm_redux_sync_max : intrinsic::nvvm_redux_sync_umax;
    return intrinsic::nvvm_redux_sync_add;
  }

  Value* plane_mask(LlvmBuilder& b) const {
    const std::optional<std::uint64_t> partial = kernel_->partial_plane_mask();
    if (!partial) return b.getInt32(UINT32_MAX);
    const CubeDim block = kernel_->function.cube_dim;
    const auto unit = [&](std::size_t axis) { return position(b, Op::unit_pos, axis); };
    Value* row = b.CreateMul(unit(2), b.getInt32(block.y));
    Value* first = b.CreateMul(b.CreateAdd(row, unit(1)), b.getInt32(block.x));
    Value* in_whole_plane =
        b.CreateICmpULT(b.CreateAdd(first, unit(0)), b.getInt32(static_cast<std::uint32_t>(block.units()) / 32 * 32));
    return b.CreateSelect(in_whole_plane, b.getInt32(UINT32_MAX), b.getInt32(static_cast<std::uint32_t>(*partial)));
  }

  const GpuKernel* kernel_;
};

// The path of NVIDIA's math library for LLVM. Empty if there is none, or KILN_LIBDEVICE is "off".
std::string find_libdevice() {
  const std::string chosen = support::environment("KILN_LIBDEVICE");
  if (!chosen.empty()) return chosen == "off" ? "" : chosen;
  for (const std::string& path : cuda::toolkit_paths("nvvm/libdevice/libdevice.10.bc")) {
    if (std::error_code unreadable; std::filesystem::exists(path, unreadable)) return path;
  }
  return {};
}

// libdevice has the same math functions as CUDA C++.
bool supports(const Target& target, const Operation& operation) {
  if (!is_math_function(operation.op)) return cuda::has_instruction(target, operation);
  return cuda::kDialect.supports(target, operation) && !find_libdevice().empty();
}

std::string write_ptx(GpuKernel& kernel) {
  // LLVM copies paths into comments as they are, and `ptxas` takes only ASCII.
  for (std::string& path : kernel.function.files) path = ir::safe_path(path, ir::Charset::ascii);
  // LLVM writes the oldest version of PTX that has the architecture.
  const MachineName name{"nvptx64-nvidia-cuda", kernel.target.arch, ""};
  std::string ptx;
  LlvmMachine::with_module(
      name, kernel.symbol, kernel.function.nodes.size(), [&](LlvmMachine& machine, llvm::Module& module) {
        emit_gpu_kernel(kernel, Nvptx(kernel), module);
        if (llvm::any_of(module,
                         [](const llvm::Function& function) { return function.getName().starts_with("__nv_"); })) {
          link_needed(module, find_libdevice());
        }
        machine.optimise_for_gpu(module);
        if (kernel.options.transcript != nullptr) add_llvm_ir(module, *kernel.options.transcript);
        ptx = machine.emit_assembly(module);
      });
  return ptx;
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  GpuKernel kernel(function, target, options);
  Code code{write_ptx(kernel), {.entry = kernel.entry_point(true)}, kernel.shared_bytes};
  if (options.stage == Stage::loadable) code.repr.bytes = code.source;
  if (options.stage == Stage::binary)
    code.repr.bytes = using_vendor_compiler(code.source, [&] { return cuda::assemble_ptx(code.source, target.arch); });
  return code;
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  GpuKernel kernel(options.transcript->prepared(), target, options);
  const std::string ptx = write_ptx(kernel);
  explain_with_vendor(kernel, [&] { cuda::explain_ptx(kernel, ptx); });
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = Names::kName,
    .language = Names::kLanguage,
    .extension = Names::kExtension,
    .arch_prefix = "sm_",
    .find = [](const TargetOptions& options) { return cuda::find_gpu(find_back_end(Names::kName), options); },
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.interior = Lowering::Interior::by_branch, .invariants = ir::Invariants::left},
    .matrix_instructions = cuda::matrix_instructions,
    .compiler_identity = [] { return llvm_identity() + " " + support::file_identity(find_libdevice()); },
};

}  // namespace kiln::codegen::nvptx
