#include <kiln/support/error.hpp>
#include <kiln/targets/amdgpu.hpp>

#include <fmt/format.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/emit/llvm/debug_lines.hpp"
#include "codegen/emit/llvm/gpu_emitter.hpp"
#include "codegen/emit/llvm/target_machine.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "codegen/explain/vendor_report.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/amdgpu/linker.hpp"
#include "codegen/targets/hip/architectures.hpp"
#include "codegen/targets/hip/explain.hpp"

namespace kiln::codegen::amdgpu {
namespace {

using ir::Op;
using llvm::Value;

// `llvm.arithmetic.fence` cannot hide a value here. Given a uniform value that a vector instruction has made, it stops
// the compile with "illegal VGPR to SGPR copy". The attributes let LLVM delete the statement if its result is unused.
Value* hide_in_vector_register(LlvmBuilder& b, Value* value) {
  llvm::CallInst* hidden = hide_origin(b, value, 'v');
  hidden->setDoesNotThrow();
  hidden->addFnAttr(llvm::Attribute::WillReturn);
  return hidden;
}
namespace intrinsic = llvm::Intrinsic;

class Amdgpu final : public GpuIntrinsics {
 public:
  explicit Amdgpu(const GpuKernel& kernel)
      : kernel_(&kernel), block_{kernel.function.cube_dim.x, kernel.function.cube_dim.y, kernel.function.cube_dim.z} {}

  void mark_kernel(llvm::Function& entry) const override {
    entry.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    entry.setVisibility(llvm::GlobalValue::ProtectedVisibility);
    entry.addFnAttr("amdgpu-flat-work-group-size", fmt::format("{0},{0}", kernel_->function.cube_dim.units()));
    entry.addFnAttr("uniform-work-group-size", "true");
    llvm::SmallVector<llvm::Metadata*> sizes;
    for (const std::uint32_t size : block_)
      sizes.push_back(llvm::ConstantAsMetadata::get(lane_constant(entry.getContext(), ir::kU32, size)));
    entry.setMetadata("reqd_work_group_size", llvm::MDNode::get(entry.getContext(), sizes));
  }

  Value* position(LlvmBuilder& b, Op op, std::size_t axis) const override {
    constexpr std::array kUnit{intrinsic::amdgcn_workitem_id_x, intrinsic::amdgcn_workitem_id_y,
                               intrinsic::amdgcn_workitem_id_z};
    constexpr std::array kCube{intrinsic::amdgcn_workgroup_id_x, intrinsic::amdgcn_workgroup_id_y,
                               intrinsic::amdgcn_workgroup_id_z};
    if (op != Op::cube_count) return llvm_versions::call_intrinsic(b, (op == Op::unit_pos ? kUnit : kCube)[axis]);
    // The hidden arguments of a version 5 code object start with the block counts.
    Value* hidden = llvm_versions::call_intrinsic(b, intrinsic::amdgcn_implicitarg_ptr);
    return b.CreateLoad(b.getInt32Ty(), b.CreatePtrAdd(hidden, b.getInt64(4 * axis)));
  }

  void barrier(LlvmBuilder& b, Op op) const override {
    const auto scope = b.getContext().getOrInsertSyncScopeID(op == Op::sync_cube ? "workgroup" : "wavefront");
    b.CreateFence(llvm::AtomicOrdering::Release, scope);
    llvm_versions::call_intrinsic(b,
                                  op == Op::sync_cube ? intrinsic::amdgcn_s_barrier : intrinsic::amdgcn_wave_barrier);
    b.CreateFence(llvm::AtomicOrdering::Acquire, scope);
  }

  void fence(LlvmBuilder& b, ir::Space scope) const override {
    b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                  b.getContext().getOrInsertSyncScopeID(atomic_scope(scope)));
  }

  Value* ballot(LlvmBuilder& b, Value* vote) const override {
    return b.CreateIntrinsic(intrinsic::amdgcn_ballot, {b.getIntNTy(kernel_->target.plane_dim)}, {vote});
  }

  Value* shuffle(LlvmBuilder& b, Op op, Value* word, Value* amount) const override {
    const bool is_relative = op != Op::plane_shuffle && op != Op::plane_broadcast;
    const std::uint32_t pattern =
        is_relative
            ? hip::lane_pattern(kernel_->target, op, llvm::cast<llvm::ConstantInt>(amount)->getZExtValue()).value()
            : 0;
    if (pattern >= hip::kFirstSwizzle)
      return llvm_versions::call_intrinsic(b, intrinsic::amdgcn_ds_swizzle, {word, b.getInt32(pattern)});
    if (pattern != 0) {
      // A lane with no source keeps its own value. Where all have one, saying so lets LLVM merge the move into its
      // user.
      Value* all_have_sources = b.getInt1(op == Op::plane_shuffle_xor);
      Value* all = b.getInt32(0xf);
      return b.CreateIntrinsic(intrinsic::amdgcn_update_dpp, {word->getType()},
                               {word, word, b.getInt32(pattern), all, all, all_have_sources});
    }
    if (op == Op::plane_broadcast || llvm::isa<llvm::Constant>(amount))
      return b.CreateIntrinsic(intrinsic::amdgcn_readlane, {word->getType()}, {word, amount});
    Value* byte_address = b.CreateShl(amount, 2);
    return llvm_versions::call_intrinsic(b, intrinsic::amdgcn_ds_bpermute, {byte_address, word});
  }

  Value* own_function(LlvmBuilder& b, const ir::Node& node, llvm::ArrayRef<Value*> operands) const override {
    // LLVM would merge a product and its conversion into `v_fma_mixlo_f16 a, b, 0`, whose added zero turns -0 into +0.
    if (node.op == Op::cast && node.type == ir::Type{ir::Scalar::f16} && operands[0]->getType()->isFloatTy())
      return b.CreateFPTrunc(hide_in_vector_register(b, operands[0]), b.getHalfTy());
    if (node.op != Op::rsqrt || node.type != ir::kF32) return nullptr;
    // Leave to fuse, and to be 2 ULP off, makes a root and a division the hardware's reciprocal square root.
    const LlvmBuilder::FastMathFlagGuard restore(b);
    llvm::FastMathFlags flags;
    flags.setAllowContract();
    b.setFastMathFlags(flags);
    b.setDefaultFPMathTag(llvm::MDBuilder(b.getContext()).createFPMath(2));
    return emit_elementwise(b, node.op, ir::kF32, ir::kF32, operands);
  }

  [[nodiscard]] const char* atomic_scope(ir::Space space) const override {
    return space == ir::Space::shared ? "workgroup" : "agent";
  }

  // These promises let LLVM use the hardware's own atomics. In a buffer that may be fine-grained, `expand_atomics` has
  // left only those that work in any memory.
  void mark_atomic(llvm::Instruction& atomic) const override {
    llvm::MDNode* promised = llvm::MDNode::get(atomic.getContext(), {});
    atomic.setMetadata("amdgpu.no.fine.grained.memory", promised);
    atomic.setMetadata("amdgpu.no.remote.memory", promised);
    if (atomic_add_flushes()) atomic.setMetadata("amdgpu.ignore.denormal.mode", promised);
  }

  [[nodiscard]] bool atomic_add_flushes() const override {
    const hip::Generation generation = hip::generation_of(kernel_->target);
    return generation == hip::Generation::cdna1 || generation == hip::Generation::cdna2;
  }

 private:
  const GpuKernel* kernel_;
  std::array<std::uint32_t, 3> block_;
};

Code emit(const GpuKernel& kernel) {
  const CompileOptions& options = kernel.options;
  const MachineName name = hip::llvm_name(kernel.target);
  if (!using_llvm(0, [&] { return is_known_processor(name); }))
    throw Error(fmt::format("LLVM does not know the architecture {}", name.cpu));
  Code code{.repr = {.entry = kernel.entry_point(true)}, .shared_bytes = kernel.shared_bytes};
  LlvmMachine::with_module(name, kernel.symbol, kernel.function.nodes.size(),
                           [&](LlvmMachine& machine, llvm::Module& module) {
                             module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                                                  500);  // ROCm has loaded these since 5.3.
                             emit_gpu_kernel(kernel, Amdgpu(kernel), module);
                             machine.optimise_for_gpu(module);
                             if (options.transcript != nullptr) add_llvm_ir(module, *options.transcript);
                             // The context owns the copy too, and destroys it only if LLVM has not failed.
                             if (options.wants_source)
                               code.source = machine.emit_assembly(*llvm::CloneModule(module).release());
                             if (options.stage != Stage::source)
                               code.repr.bytes = link_shared_object(machine.emit_object(module));
                           });
  return code;
}

// ROCm's device libraries are not linked, so all math functions are expanded.
bool supports(const Target& target, const Operation& operation) { return hip::has_instruction(target, operation); }

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  return emit(GpuKernel(function, target, options));
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(options.transcript->prepared(), target, options);
  const std::string assembly = emit(kernel).source;
  options.transcript->code.push_back({"GCN", "asm", read_listing(assembly, Marks::assembly)});
  explain_with_vendor(kernel, [&] { hip::read_assembly_comments(kernel, assembly); });
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = Names::kName,
    .language = Names::kLanguage,
    .extension = Names::kExtension,
    .arch_prefix = "gfx",
    .find = [](const TargetOptions& options) { return hip::find_gpu(find_back_end(Names::kName), options); },
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.interior = Lowering::Interior::by_branch, .invariants = ir::Invariants::left},
    .matrix_instructions = hip::matrix_instructions,
    .compiler_identity = llvm_identity,
};

}  // namespace kiln::codegen::amdgpu
