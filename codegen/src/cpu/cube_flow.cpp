#include "cpu/cube_flow.hpp"

#include <unordered_map>

#include "cpu/operations.hpp"
#include "cpu/plane_flow.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::BasicBlock;
using llvm::Value;

class CubeFlow {
 public:
  explicit CubeFlow(Frame& frame) : frame_(&frame), b_(&frame.builder()), plan_(&frame.plan()) {}

  void run() {
    Value* first = frame_->parameter(Frame::Parameter::first);
    const std::array<Value*, 3> start = place_of(first);
    std::array<Value*, 3> place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = frame_->add_variable(b_->getInt32Ty());
      b_->CreateStore(start[axis], place[axis]);
    }
    count(first, frame_->parameter(Frame::Parameter::end), 1, "cube", [&](Value* cube) {
      for (std::size_t axis = 0; axis < place.size(); ++axis) {
        frame_->cube_pos[axis] = b_->CreateLoad(b_->getInt32Ty(), place[axis]);
      }
      frame_->cube_pos[static_cast<std::size_t>(ir::Axis::linear)] = cube;
      next_cube_ = frame_->add_block("cube.next");
      emit_region(ir::RegionId::body);
      frame_->start(next_cube_);
      advance(place);
    });
    b_->CreateRetVoid();
  }

 private:
  struct Target {
    BasicBlock* exit;
    BasicBlock* head;
  };

  // for (i = first; i < end; i += step) body(i), in 64 bits.
  void count(Value* first, Value* end, std::uint64_t step, const char* name, llvm::function_ref<void(Value*)> body) {
    Value* counter = frame_->add_variable(b_->getInt64Ty());
    b_->CreateStore(first, counter);
    BasicBlock* head = frame_->add_block(name);
    BasicBlock* done = frame_->add_block("done");
    b_->CreateCondBr(b_->CreateICmpULT(first, end), head, done);
    frame_->start(head);
    Value* current = b_->CreateLoad(b_->getInt64Ty(), counter, name);
    body(current);
    Value* next = b_->CreateAdd(current, b_->getInt64(step), "", true, true);
    b_->CreateStore(next, counter);
    b_->CreateCondBr(b_->CreateICmpULT(next, end), head, done);
    frame_->start(done);
  }

  [[nodiscard]] std::array<Value*, 3> place_of(Value* cube) const {
    std::array<Value*, 3> place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      Value* extent = b_->CreateZExt(frame_->cube_count[axis], b_->getInt64Ty());
      place[axis] = b_->CreateTrunc(axis == 2 ? cube : b_->CreateURem(cube, extent), b_->getInt32Ty());
      cube = b_->CreateUDiv(cube, extent);
    }
    return place;
  }

  // Counts like an odometer, so that no cube needs a division.
  void advance(const std::array<Value*, 3>& place) const {
    Value* carry = b_->getTrue();
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      Value* next = b_->CreateAdd(frame_->cube_pos[axis], b_->CreateZExt(carry, b_->getInt32Ty()));
      carry = b_->CreateICmpEQ(next, frame_->cube_count[axis]);
      b_->CreateStore(b_->CreateSelect(carry, b_->getInt32(0), next), place[axis]);
    }
  }

  void emit_region(ir::RegionId region) {
    for (const Phase& phase : plan_->schedule.phases(region)) {
      Group cube(*frame_);
      for (const Id id : phase.hoisted) emit_operation(cube, id);
      if (!phase.nodes.empty() || !phase.plane_transfers.empty()) emit_plane_loop(phase);
      for (const auto [receiver, value] : phase.cube_transfers) {
        b_->CreateStore(frame_->cube_values[value], frame_->cube_slot(receiver));
      }
      emit_closer(phase.closer);
    }
  }

  void emit_plane_loop(const Phase& phase) {
    const PlaneLoop loop = plan_plane_loop(*plan_, phase);
    const auto trip = [&](Value* first) {
      Group group(*frame_, first, loop.group);
      emit_phase_body(group, phase);
    };
    const std::uint32_t planes = plan_->tiling.planes();
    if (planes == loop.group) {
      trip(b_->getInt64(0));
      return;
    }
    Value* end = b_->getInt64(planes);
    if (loop.limit) {
      const std::uint32_t width = plan_->tiling.width;
      Value* bound = b_->CreateZExt(frame_->cube_values[loop.limit->bound], b_->getInt64Ty());
      Value* rounded = b_->CreateAdd(bound, b_->getInt64(loop.limit->inclusive ? width : width - 1));
      end = b_->CreateBinaryIntrinsic(llvm::Intrinsic::umin, end, b_->CreateUDiv(rounded, b_->getInt64(width)));
    }
    count(b_->getInt64(0), end, loop.group, "plane", trip);
  }

  void receive(std::span<const Id> bound) {
    for (const Id value : bound) {
      if (plan_->schedule.home(value) != Home::cube) continue;
      frame_->cube_values[value] = b_->CreateLoad(frame_->type_of(value), frame_->cube_slot(value));
    }
  }

  void emit_closer(Id id) {
    const ir::Node& node = plan_->function[id];
    switch (node.op) {
      case Op::if_: emit_if(id, node); break;
      case Op::loop: emit_loop(id, node); break;
      case Op::return_: b_->CreateBr(next_cube_); break;
      case Op::continue_: b_->CreateBr(targets_.at(plan_->structure.target(id)).head); break;
      case Op::yield:
      case Op::break_: b_->CreateBr(targets_.at(plan_->structure.target(id)).exit); break;
      default: break;  // The end of the loop over planes is the barrier.
    }
  }

  void emit_if(Id id, const ir::Node& node) {
    const std::array arms{frame_->add_block("cube.then"), frame_->add_block("cube.else")};
    const Target target = targets_[id] = {frame_->add_block("cube.if.end"), nullptr};
    const Id test = node.operands[0];
    Value* condition = plan_->schedule.home(test) == Home::cube
                           ? frame_->cube_values[test]
                           : b_->CreateLoad(b_->getInt1Ty(), frame_->cube_slot(id));
    b_->CreateCondBr(condition, arms[0], arms[1]);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      frame_->start(arms[arm]);
      emit_region(node.regions[arm]);
    }
    frame_->start(target.exit);
    receive(node.results);
  }

  void emit_loop(Id id, const ir::Node& node) {
    const Target target = targets_[id] = {frame_->add_block("cube.loop.end"), frame_->add_block("cube.loop")};
    frame_->fall_into(target.head);
    receive(plan_->function.arguments(node));
    emit_region(node.regions[0]);
    frame_->start(target.exit);
    receive(node.results);
  }

  Frame* frame_;
  LlvmBuilder* b_;
  const Plan* plan_;
  BasicBlock* next_cube_ = nullptr;
  std::unordered_map<Id, Target> targets_;
};

}  // namespace

void emit_cubes(Frame& frame) { CubeFlow(frame).run(); }

}  // namespace kiln::codegen::cpu
