#include "tuning/scratch.hpp"

#include <kiln/ir/evaluate.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "client_state.hpp"

namespace kiln::runtime {
namespace {

// As a float of any type, it is far from any usual result.
constexpr std::byte kPattern{0x7b};

class Elements {
 public:
  Elements(const std::vector<std::byte>& bytes, ir::Type type) : bytes_(&bytes), type_(type) {}

  [[nodiscard]] ir::Bits bits(u64 index) const {
    ir::Bits bits = 0;
    std::memcpy(&bits, &(*bytes_)[index * type_.bytes()], type_.bytes());
    return type_.is_bool() ? ir::Bits{bits != 0} : bits;
  }

  [[nodiscard]] double number(u64 index) const {
    return std::bit_cast<double>(ir::evaluate(ir::Op::cast, ir::Scalar::f64, type_.scalar, bits(index)));
  }

  [[nodiscard]] std::string text(u64 index) const {
    if (type_.is_float()) return fmt::format("{:.9g}", number(index));
    return type_.is_signed() ? std::to_string(type_.extend(bits(index))) : std::to_string(bits(index));
  }

 private:
  const std::vector<std::byte>* bytes_;
  ir::Type type_;
};

double epsilon_of(ir::Type type) {
  const ir::Bits one = ir::evaluate(ir::Op::cast, type.scalar, ir::Scalar::u32, 1);
  return std::bit_cast<double>(ir::evaluate(ir::Op::cast, ir::Scalar::f64, type.scalar, one + 1)) - 1;
}

// A sum that cancels has an error of its terms' size, which its neighbours tell better than it does.
double typical_size(const Elements& initial, const Elements& expected, u64 size) {
  double mean = 0;
  double count = 0;
  for (u64 index = 0; index < size; ++index) {
    if (expected.bits(index) == initial.bits(index)) continue;
    if (const double value = std::abs(expected.number(index)); std::isfinite(value)) mean += (value - mean) / ++count;
  }
  return mean;
}

bool is_close(double expected, double actual, double tolerance, double typical) {
  if (!std::isfinite(expected)) return std::isnan(expected) && std::isnan(actual);
  return std::abs(actual - expected) <= tolerance * std::max(std::abs(expected), typical);
}

// Calls `visit(command, index)` for each buffer that the user had before the work was recorded.
template <class Visit>
void for_users_buffers(std::span<Recorded* const> work, const Visit& visit) {
  for (Recorded* recorded : work) {
    for (Command& command : recorded->commands) {
      for (std::size_t index = 0; index < command.buffers.size(); ++index) {
        const Memory& memory = command.buffers[index];
        if (memory.size != 0 && !recorded->temporaries.contains(memory.allocation)) visit(command, index);
      }
    }
  }
}

}  // namespace

Scratch::Scratch(const Client& client, std::span<Recorded* const> work) : device_(state_of(client).device.get()) {
  for_users_buffers(work, [&](const Command& command, std::size_t index) {
    const AnyBuffer buffer = command.buffer(index);
    Use& use = views_.try_emplace(place_of(buffer), View{buffer}).first->second.use;
    use = {use.reads || command.operands[index].use.reads, use.writes || command.operands[index].use.writes};
  });

  std::vector<View*> overlapping;
  u64 end = 0;
  for (auto& [place, view] : views_) {
    const u64 start = std::get<0>(place);
    if (start >= end) make_copies(client, std::exchange(overlapping, {}), end);
    overlapping.push_back(&view);
    end = std::max(end, start + view.original.bytes());
  }
  make_copies(client, overlapping, end);

  for_users_buffers(work, [&](Command& command, std::size_t index) {
    const Memory& copy = views_.at(place_of(command.buffer(index))).copy.memory;
    if (copy.allocation) command.buffers[index] = copy;
  });
}

void Scratch::make_copies(const Client& client, std::span<View* const> overlapping, u64 end) {
  if (std::ranges::none_of(overlapping, [](const View* view) { return view->use.writes; })) return;
  const bool is_read = std::ranges::any_of(overlapping, [](const View* view) { return view->use.reads; });
  const u64 start = address_of(overlapping.front()->original.memory) / Allocation::kAlignment * Allocation::kAlignment;
  const AnyBuffer room = allocate(client, end - start, ir::Scalar::u8, false);
  for (View* view : overlapping) {
    const AnyBuffer& original = view->original;
    view->copy = {{room.memory.allocation, address_of(original.memory) - start, original.memory.size}, original.scalar};
    view->is_read = is_read;
    if (view->use.writes) outputs_.push_back(view->copy);
  }
}

void Scratch::reset() const {
  for (const auto& [place, view] : views_) {
    if (!view.copy.memory.allocation) continue;
    if (view.is_read) {
      device_->copy(view.original, view.copy);
    } else {
      device_->write(view.copy.memory, std::vector(view.copy.bytes(), kPattern));
    }
  }
}

Scratch::Contents Scratch::read() const {
  Contents contents;
  for (const AnyBuffer& output : outputs_) device_->read(output.memory, contents.emplace_back(output.bytes()));
  return contents;
}

std::optional<std::string> Scratch::compare(const Contents& initial, const Contents& expected, const Contents& actual,
                                            std::optional<double> tolerance) const {
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (expected[output] == actual[output]) continue;
    const ir::Type type{outputs_[output].scalar};
    const u64 size = outputs_[output].memory.size;
    const Elements right(expected[output], type);
    const Elements given(actual[output], type);
    const double typical = type.is_float() ? typical_size({initial[output], type}, right, size) : 0;
    const double allowed = type.is_float() ? tolerance.value_or(std::sqrt(epsilon_of(type))) : 0;
    for (u64 index = 0; index < size; ++index) {
      if (right.bits(index) == given.bits(index)) continue;
      if (type.is_float() && is_close(right.number(index), given.number(index), allowed, typical)) continue;
      return fmt::format("element {} of a buffer of {} {} is {}, not {}", index, size, to_string(type),
                         given.text(index), right.text(index));
    }
  }
  return {};
}

}  // namespace kiln::runtime
