kiln_add_option(cpu FOUND KILN_LLVM_FOUND NEEDS "${KILN_LLVM_NEEDS}")
if(NOT KILN_CPU)
  set(needs "${KILN_CPU_NEEDS}")
  return()
endif()
kiln_add_llvm_part(cpu_plan FOLDERS codegen/targets/cpu codegen/targets/cpu/plan codegen/targets/cpu/jit
                   ARCHITECTURES X86 AArch64 COMPONENTS orcjit orcdebugging)
kiln_add_llvm_part(cpu_passes FOLDERS codegen/targets/cpu/passes)
kiln_add_llvm_part(cpu_emit FOLDERS codegen/targets/cpu/emit)
