#pragma once

#include <kiln/runtime/any_buffer.hpp>

#include <memory>
#include <span>
#include <vector>

namespace kiln::runtime {

class DeviceGraph;
class DeviceKernel;

// What a command does with a buffer.
struct Use {
  bool reads = true;
  bool writes = true;
};

// A launch that has passed every check. The spans last only for the call that takes it: whoever runs the kernel later
// copies them, and with them the handles that keep the buffers alive.
struct Dispatch {
  CubeCount cube_count;  // No axis is 0, and the grid has fewer than 2^63 units.
  std::span<const Slot> slots;
  std::span<const Memory> buffers;
  CubeDim cube_dim{};  // These two are for a kernel from a `DeviceModule`. One of kiln's own knows them.
  u32 shared_bytes = 0;
  std::span<const Use> uses{};  // Of the buffers, as far as they are known.
};

// Takes work, which takes effect in order: a device, a stream or a recording. No buffer of a copy or a clear is empty.
class Commands {
 public:
  Commands() = default;
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  virtual ~Commands() = default;

  // May return before the kernel has run. On a device, it does not use the heap.
  virtual void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) = 0;

  // They are alike in type and size, and do not overlap.
  virtual void copy(const AnyBuffer& from, const AnyBuffer& to) = 0;

  // It starts an allocation that is not borrowed. The rest of its last four-byte word may be cleared too.
  virtual void clear(const AnyBuffer& buffer) = 0;

  // By default, command by command.
  virtual void replay(const std::shared_ptr<const DeviceGraph>& graph);
};

// A call of `Commands`, kept for later.
struct Command {
  enum class Kind : u8 { launch, copy, clear };

  struct Operand {
    ir::Scalar scalar;
    Use use;
  };

  static Command launch(std::shared_ptr<const DeviceKernel> kernel, const Dispatch& dispatch);
  static Command copy(const AnyBuffer& from, const AnyBuffer& to);
  static Command clear(const AnyBuffer& buffer);

  void issue(Commands& to) const;
  [[nodiscard]] AnyBuffer buffer(std::size_t index) const { return {buffers[index], operands[index].scalar}; }

  Kind kind;
  std::vector<Memory> buffers;
  std::vector<Operand> operands;  // One for each buffer.
  std::shared_ptr<const DeviceKernel> kernel{};
  std::vector<Slot> slots{};
  CubeCount cube_count{};
  CubeDim cube_dim{};
  u32 shared_bytes = 0;
};

// Commands that one device is ready to replay. It keeps their kernels and buffers alive.
class DeviceGraph {
 public:
  explicit DeviceGraph(std::vector<Command> commands) : commands_(std::move(commands)) {}
  DeviceGraph(const DeviceGraph&) = delete;
  DeviceGraph& operator=(const DeviceGraph&) = delete;
  virtual ~DeviceGraph() = default;

  [[nodiscard]] const std::vector<Command>& commands() const { return commands_; }

  void issue(Commands& to) const {
    for (const Command& command : commands_) command.issue(to);
  }

 private:
  std::vector<Command> commands_;
};

}  // namespace kiln::runtime
