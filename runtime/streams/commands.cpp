#include "runtime/streams/commands.hpp"

namespace kiln::runtime {

void Commands::replay(const std::shared_ptr<const DeviceGraph>& graph) { graph->issue(*this); }

Command Command::launch(std::shared_ptr<const DeviceKernel> kernel, const Dispatch& dispatch) {
  std::vector<Operand> operands;
  for (const Slot& slot : dispatch.slots) {
    if (slot.kind != Slot::Kind::buffer) continue;
    operands.push_back({slot.type.scalar, slot.value < dispatch.uses.size() ? dispatch.uses[slot.value] : Use{}});
  }
  return {Kind::launch,
          {dispatch.buffers.begin(), dispatch.buffers.end()},
          std::move(operands),
          std::move(kernel),
          {dispatch.slots.begin(), dispatch.slots.end()},
          dispatch.cube_count,
          dispatch.cube_dim,
          dispatch.shared_bytes};
}

Command Command::copy(const AnyBuffer& from, const AnyBuffer& to) {
  return {Kind::copy, {from.memory, to.memory}, {{from.scalar, {.writes = false}}, {to.scalar, {.reads = false}}}};
}

Command Command::clear(const AnyBuffer& buffer) {
  return {Kind::clear, {buffer.memory}, {{buffer.scalar, {.reads = false}}}};
}

void Command::issue(Commands& to) const {
  if (kind == Kind::copy) {
    to.copy(buffer(0), buffer(1));
  } else if (kind == Kind::clear) {
    to.clear(buffer(0));
  } else {
    to.launch(kernel, {cube_count, slots, buffers, cube_dim, shared_bytes});
  }
}

}  // namespace kiln::runtime
