#include "runtime/tuning/scratch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/client/client_state.hpp"
#include "runtime/memory/difference.hpp"

namespace kiln::runtime {
namespace {

// The byte that fills write-only buffers. Read as a float of any type, it is far from any usual result.
constexpr std::byte kPattern{0x7b};

// Calls `visit(command, index)` for each buffer that existed before the work was captured.
template <class Visit>
void for_users_buffers(std::span<CapturedWork* const> work, const Visit& visit) {
  for (CapturedWork* recorded : work) {
    for (Command& command : recorded->commands) {
      for (std::size_t index = 0; index < command.buffers.size(); ++index) {
        const Memory& memory = command.buffers[index];
        if (memory.size != 0 && !recorded->temporaries.contains(memory.allocation)) visit(command, index);
      }
    }
  }
}

}  // namespace

Scratch::Scratch(const Client& client, std::span<CapturedWork* const> work) : device_(state_of(client).device.get()) {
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
    const AnyBuffer& buffer = outputs_[output];
    if (const auto found =
            find_difference(buffer.scalar, initial[output], expected[output], actual[output], tolerance)) {
      return fmt::format("element {} of a buffer of {} {} is {}, not {}", found->first, buffer.memory.size,
                         to_string(ir::Type{buffer.scalar}), found->actual, found->expected);
    }
  }
  return {};
}

}  // namespace kiln::runtime
