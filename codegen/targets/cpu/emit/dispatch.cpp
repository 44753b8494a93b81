#include "codegen/targets/cpu/emit/dispatch.hpp"

#include "codegen/targets/cpu/emit/cube_walk.hpp"
#include "codegen/targets/cpu/emit/operations.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;

Value* emit_test(Frame& frame) {
  const Phase& all = frame.plan().schedule.phases(ir::RegionId::body).front();
  Group cube(frame);
  for (const ir::Id id : all.hoisted) emit_operation(cube, id);
  frame.set_location({});
  return frame.cube_values[frame.plan().function[all.nodes.front()].operands[1]];
}

}  // namespace

void emit_dispatch(Frame& frame, llvm::Function& interior, llvm::Function& edge) {
  using Parameter = Frame::Parameter;
  LlvmBuilder& b = frame.builder();
  for (llvm::Function* part : {&interior, &edge}) part->setLinkage(llvm::Function::InternalLinkage);

  frame.note("interior cubes");

  Value* run_start = frame.add_variable(b.getInt64Ty());
  Value* run_is_interior = frame.add_variable(b.getInt1Ty());
  b.CreateStore(frame.parameter(Parameter::first), run_start);
  b.CreateStore(b.getTrue(), run_is_interior);
  const auto end_run = [&](Value* end) {
    Value* part = b.CreateSelect(b.CreateLoad(b.getInt1Ty(), run_is_interior), &interior, &edge);
    Value* start = b.CreateLoad(b.getInt64Ty(), run_start);
    b.CreateCall(interior.getFunctionType(), part,
                 {frame.parameter(Parameter::arguments), frame.parameter(Parameter::cube_count), start, end,
                  frame.parameter(Parameter::scratch)});
  };

  walk_cubes(frame, 1, [&](Value* turn, Value* /*count*/) {
    Value* is_interior = emit_test(frame);
    llvm::BasicBlock* change = frame.add_block("run.end");
    llvm::BasicBlock* next = frame.add_block("cube.next");
    b.CreateCondBr(b.CreateICmpEQ(is_interior, b.CreateLoad(b.getInt1Ty(), run_is_interior)), next, change);
    frame.start(change);
    end_run(turn);
    b.CreateStore(turn, run_start);
    b.CreateStore(is_interior, run_is_interior);
    frame.fall_into(next);
  });
  end_run(frame.parameter(Parameter::end));
  b.CreateRetVoid();
}

}  // namespace kiln::codegen::cpu
