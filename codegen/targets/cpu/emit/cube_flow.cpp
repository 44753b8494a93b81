#include "codegen/targets/cpu/emit/cube_flow.hpp"

#include <numeric>
#include <unordered_map>

#include "codegen/targets/cpu/emit/cube_walk.hpp"
#include "codegen/targets/cpu/emit/operations.hpp"
#include "codegen/targets/cpu/emit/plane_flow.hpp"
#include "codegen/targets/cpu/plan/fission.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::BasicBlock;
using llvm::Value;

// The length of a strip along x, in units. A few rows of this length fit in the second-level cache.
constexpr std::uint64_t kStripUnits = 4096;

class CubeFlow {
 public:
  explicit CubeFlow(Frame& frame) : frame_(&frame), b_(&frame.builder()), plan_(&frame.plan()) {}

  void run() {
    if (plan_->traversal == Traversal::strips && plan_->effort == Effort::full) {
      const std::uint64_t longest = std::max<std::uint64_t>(kStripUnits / plan_->tiling.row_length, 1);
      walk_cubes(*frame_, longest, [&](Value* turn, Value* count) { emit_strip(turn, count); });
    } else {
      walk_cubes(*frame_, 1, [&](Value* /*turn*/, Value* /*count*/) {
        next_cube_ = frame_->add_block("cube.next");
        emit_region(ir::RegionId::body);
        frame_->start(next_cube_);
        frame_->set_location({});
      });
    }
    finish_streaming(*frame_);
    b_->CreateRetVoid();
  }

 private:
  struct Target {
    BasicBlock* exit;
    BasicBlock* head;
  };

  // Without barriers, the kernel is one phase.
  void emit_strip(Value* turn, Value* count) {
    const Phase& phase = plan_->schedule.phases(ir::RegionId::body).front();
    PlaneLoop loop = plan_plane_loop(*plan_, phase);
    const std::uint32_t at_a_time = std::max(loop.group, plan_->tiling.planes_per_row());
    loop.copies = std::gcd(loop.copies, at_a_time / loop.group);
    frame_->note("strips");
    Value* x = frame_->cube_pos[0];
    emit_count(*frame_, b_->getInt64(0), b_->getInt64(loop.planes), at_a_time, "rows", [&](Value* first) {
      emit_count(*frame_, b_->getInt64(0), count, 1, "strip", [&](Value* offset) {
        frame_->cube_pos[0] = b_->CreateAdd(x, b_->CreateTrunc(offset, x->getType()));
        frame_->cube_pos[static_cast<std::size_t>(ir::Axis::linear)] = b_->CreateAdd(turn, offset);
        emit_hoisted(phase);
        emit_planes(phase, loop, first, b_->getInt64(at_a_time));
      });
    });
  }

  void emit_region(ir::RegionId region) {
    for (const Phase& phase : plan_->schedule.phases(region)) {
      emit_hoisted(phase);
      if (!phase.nodes.empty() || !phase.plane_transfers.empty()) {
        const std::vector<Phase> parts = split_to_fit(*plan_, phase);
        if (parts.size() > 1) frame_->note("split phase");
        for (const Phase& part : parts) emit_plane_loop(part);
      }
      for (const auto [receiver, value] : phase.cube_transfers) {
        b_->CreateStore(frame_->cube_values[value], frame_->cube_slot(receiver));
      }
      emit_closer(phase.closer);
    }
  }

  void emit_hoisted(const Phase& phase) {
    Group cube(*frame_);
    for (const Id id : phase.hoisted) emit_operation(cube, id);
    frame_->set_location({});
  }

  void emit_plane_loop(const Phase& phase) {
    const PlaneLoop loop = plan_plane_loop(*plan_, phase);
    Value* count = b_->getInt64(loop.planes);
    if (loop.limit) {
      const std::uint32_t width = plan_->tiling.width;
      Value* bound = b_->CreateZExt(frame_->cube_values[loop.limit->bound], b_->getInt64Ty());
      Value* rounded = b_->CreateAdd(bound, b_->getInt64(loop.limit->inclusive ? width : width - 1));
      count = b_->CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, b_->CreateUDiv(rounded, b_->getInt64(width)));
    }
    emit_planes(phase, loop, b_->getInt64(0), count);
  }

  void emit_planes(const Phase& phase, const PlaneLoop& loop, Value* first, Value* count) {
    // If the limit's test is uniform in each plane, it is true in all the planes that the shortened loop still runs.
    const bool all_pass = loop.limit && plan_->shapes[loop.limit->test].is_uniform() &&
                          plan_->schedule.home(loop.limit->test) == Home::recomputed;
    if (loop.limit) frame_->note("idle planes skipped");
    if (loop.group > 1) frame_->note("interleaved planes");
    const auto trip = [&](Value* offset) {
      for (std::uint64_t copy = 0; copy < loop.copies; ++copy) {
        Group group(*frame_, b_->CreateAdd(b_->CreateAdd(first, offset), b_->getInt64(copy * loop.group)), loop.group);
        if (all_pass) group.define(loop.limit->test, {b_->getTrue()});
        emit_phase_body(group, phase);
      }
    };
    const std::uint32_t step = loop.group * loop.copies;
    if (count == b_->getInt64(step)) {
      trip(b_->getInt64(0));
    } else {
      emit_count(*frame_, b_->getInt64(0), count, step, "plane", trip);
    }
  }

  void receive(std::span<const Id> bound) {
    for (const Id value : bound) {
      if (plan_->schedule.home(value) != Home::cube) continue;
      frame_->cube_values[value] = b_->CreateLoad(frame_->type_of(value), frame_->cube_slot(value));
    }
  }

  void emit_closer(Id id) {
    const ir::Node& node = plan_->function[id];
    frame_->set_location(node.location);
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
