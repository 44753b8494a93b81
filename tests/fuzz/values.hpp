#pragma once

#include <kiln/runtime/devices.hpp>

#include <map>
#include <string>
#include <vector>

#include "ir/analysis/divergence.hpp"
#include "ir/builder.hpp"
#include "tests/fuzz/dice.hpp"

namespace kiln::fuzz {

// Makes expressions whose values are the same on every device. One that is asked for at a level agrees across it.
class Values {
 public:
  // A value, or an array that can be read anywhere. A variable is a local array of one element.
  struct Source {
    ir::Type type;
    ir::Level level;
    ir::Id value = ir::Id::none;
    ir::ResourceId array{};
  };

  Values(ir::Builder& out, Dice& dice, const DeviceProperties& device);

  ir::Type any_type() { return dice_->pick(palette_); }
  ir::Level up_to(ir::Level most) { return static_cast<ir::Level>(dice_->below(static_cast<std::size_t>(most) + 1)); }

  ir::Id make(ir::Type type, ir::Level level, int depth = 2);
  ir::Id below(std::uint32_t count, ir::Level level);   // A u32.
  ir::Id index(std::uint32_t length, ir::Level level);  // Of any integer type, and now and then out of bounds.
  ir::Id word(std::uint32_t number) { return out_->constant(ir::kU32, number); }

  // Gives a value another type, and other lanes.
  ir::Id adapt(ir::Id value, ir::Type type);

  // Keeps numbers near the subnormals from a device that flushes them.
  ir::Id tame(ir::Id value);

  // Takes the sign from a zero, which `min` and `max` may give either.
  ir::Id unsigned_zero(ir::Id value);

  // The parameter with this name and type, which is declared at its first use.
  ir::ResourceId parameter(std::string_view name, ir::Type type, ir::Space space = ir::Space::buffer,
                           bool read_only = false);

  // Runs `body`, and forgets the sources that it added.
  template <class Body>
  void scoped(const Body& body) {
    const std::size_t size = sources.size();
    body();
    sources.resize(size);
  }

  std::vector<Source> sources;

 private:
  ir::Id leaf(ir::Type type, ir::Level level);
  ir::Id read(const Source& source, ir::Level level);
  ir::Id fresh(ir::Type type, ir::Level level);
  ir::Id position(ir::Level level);
  ir::Id idiom(ir::Type type, ir::Level level);
  ir::Id rounded_everywhere(ir::Id product);
  ir::Id arithmetic(ir::Type type, ir::Level level, int depth);
  ir::Id comparison(ir::Type type, ir::Level level, int depth);
  ir::Id without_nan(ir::Id value);

  ir::Builder* out_;
  Dice* dice_;
  const DeviceProperties* device_;
  std::vector<ir::Type> palette_;
  std::map<std::string, ir::ResourceId> parameters_;
};

// Whether arithmetic takes it.
inline bool is_number(ir::Type type) { return !type.is_bool() && !type.is_fp8(); }

}  // namespace kiln::fuzz
