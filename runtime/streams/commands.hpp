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

// A launch that has passed every check. The spans are valid only during the call that receives the dispatch. Code that
// runs the kernel later must copy them, which also copies the handles that keep the buffers alive.
struct Dispatch {
  CubeCount cube_count;  // No axis is 0, and the grid has fewer than 2^63 units.
  std::span<const Slot> slots;
  std::span<const Memory> buffers;
  // This and `shared_bytes` are only for a `DeviceModule`'s kernel. kiln's own kernels know theirs.
  CubeDim cube_dim{};
  u32 shared_bytes = 0;
  std::span<const Use> uses{};  // How the kernel uses each buffer. A buffer with no entry counts as read and written.
  bool is_awaited = false;  // The caller will wait for the launch at once, so a stream may run it before it returns.
};

// The interface of anything that accepts work and applies it in order: a device, a stream or a command list. Callers
// never pass an empty buffer to `copy` or `clear`.
class Commands {
 public:
  Commands() = default;
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  virtual ~Commands() = default;

  // May return before the kernel has run. A device's implementation does not allocate.
  virtual void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) = 0;

  // The two buffers have the same type and size, and do not overlap.
  virtual void copy(const AnyBuffer& from, const AnyBuffer& to) = 0;

  // Zeroes a buffer, which starts at the beginning of an allocation that is not borrowed. The rest of its last
  // four-byte word may be zeroed too.
  virtual void clear(const AnyBuffer& buffer) = 0;

  // Runs a graph. The default implementation issues its commands one by one.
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
