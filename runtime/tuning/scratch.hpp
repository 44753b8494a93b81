#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "runtime/streams/command_list.hpp"

namespace kiln::runtime {

// Stands in for the memory that recorded work writes, so that the work can run any number of times and change nothing
// of the user's. Buffers that overlap still do, and each keeps its alignment.
class Scratch {
 public:
  using Contents = std::vector<std::vector<std::byte>>;  // Of each output.

  // Points the work's commands at the scratch memory.
  Scratch(const Client& client, std::span<Recorded* const> work);

  // Gives it the user's data again. What nobody reads gets a pattern instead, or work that did nothing could pass for
  // right where the user's buffer already holds the result.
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
    bool is_read = false;  // It, or one that it overlaps.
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
