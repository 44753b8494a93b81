#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "runtime/streams/command_list.hpp"

namespace kiln::runtime {

// Temporary copies of the buffers that captured work writes, so that the autotuner can run the work many times without
// changing the user's data. The copies overlap wherever the originals do, and keep their alignment.
class Scratch {
 public:
  using Contents = std::vector<std::vector<std::byte>>;  // The bytes of each output.

  // Allocates the copies, and redirects the work's commands to them.
  Scratch(const Client& client, std::span<CapturedWork* const> work);

  // Restores the user's data in the copies. A buffer that is never read is filled with a pattern instead. Otherwise a
  // candidate that does nothing would look correct whenever the user's buffer already holds the result.
  void reset() const;

  [[nodiscard]] Contents read() const;

  // Says where `actual` first differs from `expected`. `initial` tells which elements were computed.
  [[nodiscard]] std::optional<std::string> compare(const Contents& initial, const Contents& expected,
                                                   const Contents& actual, std::optional<double> tolerance) const;

 private:
  // A distinct buffer of the work.
  struct View {
    AnyBuffer original;
    Use use{false, false};
    AnyBuffer copy{};
    bool is_read = false;  // Whether this buffer, or one that overlaps it, is read.
  };
  using Place = std::tuple<u64, u64, ir::Scalar>;  // An address, a size and a type.

  static Place place_of(const AnyBuffer& buffer) {
    return {address_of(buffer.memory), buffer.memory.size, buffer.scalar};
  }

  void make_copies(const Client& client, std::span<View* const> overlapping, u64 end);

  Device* device_;
  std::map<Place, View> views_;
  std::vector<AnyBuffer> outputs_;
};

}  // namespace kiln::runtime
