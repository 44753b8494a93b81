#include "ir/interpreter/memory.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "ir/spelling.hpp"
#include "ir/text/constants.hpp"

namespace kiln::ir::interpreter {
namespace {

// Calls `visit(Word{})` for the unsigned type as wide as one lane in memory.
template <class Visit>
void with_word(Type type, const Visit& visit) {
  switch (type.scalar_bytes()) {
    case 1: visit(std::uint8_t{}); break;
    case 2: visit(std::uint16_t{}); break;
    case 4: visit(std::uint32_t{}); break;
    default: visit(std::uint64_t{}); break;
  }
}

// The value that the bytes of a lane stand for.
Bits normalised(Type type, Bits bytes) { return type.is_bool() ? std::min<Bits>(bytes & 0xFF, 1) : bytes; }

Bits updated(const Instruction& atomic, const Bits* frame, Bits old) {
  const Bits operand = frame[atomic.inputs[1]];
  if (atomic.op == Op::atomic_swap) return operand;
  if (atomic.op == Op::atomic_compare_swap) return old == operand ? frame[atomic.inputs[2]] : old;
  return atomic.function(old, operand, 0);
}

// Really atomic, since another thread may be running a kernel on the same buffer.
template <class Word>
Bits update_word(const Instruction& atomic, const Bits* frame, void* address) {
  const std::atomic_ref word(*static_cast<Word*>(address));
  Word old = word.load(std::memory_order_relaxed);
  while (!word.compare_exchange_weak(old, static_cast<Word>(updated(atomic, frame, old)), std::memory_order_relaxed)) {
  }
  return old;
}

}  // namespace

Memory::Memory(const Program& program, const Cube& cube)
    : program_(&program), cube_(&cube), bindings_(program.header.resources.size()) {
  for (std::size_t index = 0; index < program.header.resources.size(); ++index) {
    const auto id = static_cast<ResourceId>(index);
    const Resource& resource = program[id];
    bindings_[id].length = resource.length;
    if (resource.is_parameter()) {
      argument_count_ += resource.space == Space::buffer ? 2 : 1;
    } else if (resource.space == Space::table) {
      bindings_[id].data = tables_.emplace_back(resource.bytes()).data();
      with_word(resource.type, [&](auto word) {
        for (std::size_t element = 0; element < resource.length; ++element) {
          word = static_cast<decltype(word)>(resource.contents[element]);
          std::memcpy(bindings_[id].data + (element * sizeof word), &word, sizeof word);
        }
      });
    } else if (program.accessed[id]) {
      std::uint64_t& total = resource.space == Space::shared ? shared_bytes_ : local_bytes_;
      bindings_[id].offset = total;
      total += (resource.bytes() + sizeof(Bits) - 1) / sizeof(Bits) * sizeof(Bits);
    }
  }
}

void Memory::bind(std::span<const std::uint64_t> arguments, std::byte* shared) {
  if (arguments.size() != argument_count_) {
    fail(program_->header, {},
         fmt::format("its parameters take {}, not {}", counted(argument_count_, "argument word"), arguments.size()));
  }
  auto next = arguments.begin();
  for (std::size_t index = 0; index < program_->header.resources.size(); ++index) {
    const Resource& resource = program_->header.resources[index];
    Binding& binding = bindings_[static_cast<ResourceId>(index)];
    if (resource.space == Space::buffer) {
      binding.data = std::bit_cast<std::byte*>(static_cast<std::uintptr_t>(*next++));
      binding.length = *next++;
    } else if (resource.space == Space::shared) {
      binding.data = shared + binding.offset;
    } else if (resource.is_parameter()) {
      binding.value = normalised(resource.type, *next++);
    }
  }
}

std::byte* Memory::locate(const Instruction& access, const Unit& unit) const {
  if (unit.frame[access.guard] == 0) return nullptr;
  const Binding& array = bindings_[access.resource()];
  // A negative index becomes larger than any length.
  const auto index = static_cast<std::uint64_t>(access.input_type.extend(unit.frame[access.inputs[0]]));
  if (index >= array.length) {
    if (program_->header.bounds == Bounds::unchecked) fail_out_of_bounds(access, unit);
    return nullptr;
  }
  std::uint64_t place = index;
  if (access.lane != kNoSlot) {
    const std::uint32_t lanes = (*program_)[access.resource()].type.lanes;
    if (unit.frame[access.lane] >= lanes) return nullptr;
    place = (index * lanes) + unit.frame[access.lane];
  }
  return (array.data != nullptr ? array.data : locals_of(access.resource(), unit)) + (place * access.type.bytes());
}

void Memory::fail_out_of_bounds(const Instruction& access, const Unit& unit) const {
  fail(program_->header, program_->location(access),
       fmt::format("`{}` is out of bounds and unchecked: index {} of {}, whose length is {}, in {}",
                   info(access.op).name, constant_text(access.input_type.scalar, unit.frame[access.inputs[0]]),
                   label(program_->header, access.resource()), length(access.resource()), describe(*cube_, unit)));
}

void Memory::load(const Instruction& access, const Unit& unit) const {
  const std::byte* address = locate(access, unit);
  with_word(access.type, [&](auto word) {
    for (Slot lane = 0; lane < access.type.lanes; ++lane) {
      if (address != nullptr) std::memcpy(&word, address + (lane * sizeof word), sizeof word);
      unit.frame[access.result + lane] = normalised(access.type, word);
    }
  });
}

void Memory::store(const Instruction& access, const Unit& unit) const {
  std::byte* address = locate(access, unit);
  if (address == nullptr) return;
  with_word(access.type, [&](auto word) {
    for (Slot lane = 0; lane < access.type.lanes; ++lane) {
      word = static_cast<decltype(word)>(unit.frame[access.inputs[1] + lane]);
      std::memcpy(address + (lane * sizeof word), &word, sizeof word);
    }
  });
}

void Memory::update(const Instruction& atomic, const Unit& unit) const {
  Bits old = 0;
  if (std::byte* address = locate(atomic, unit)) {
    old = atomic.type.bytes() == 4 ? update_word<std::uint32_t>(atomic, unit.frame, address)
                                   : update_word<std::uint64_t>(atomic, unit.frame, address);
  }
  unit.frame[atomic.result] = old;
}

void Memory::clear(const Instruction& clear, const Unit& unit) const {
  std::memset(locals_of(clear.resource(), unit), 0, length(clear.resource()) * clear.type.bytes());
}

}  // namespace kiln::ir::interpreter
