#pragma once

#include <kiln/ir/type.hpp>

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace kiln::fuzz {

// The same numbers on every host. The standard's distributions do not promise that.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(engine_() % count); }
  bool one_in(std::uint32_t count) { return below(count) == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // Mostly a small number or one at an edge of the type.
  ir::Bits number(ir::Type type);

 private:
  std::mt19937_64 engine_;
};

}  // namespace kiln::fuzz
