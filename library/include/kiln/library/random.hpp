#pragma once

#include <kiln/kiln.hpp>

#include <array>
#include <numbers>

// Counter-based random numbers, for use in a kernel. They depend on their arguments alone, so a unit keeps no state,
// and the grid's shape changes nothing.
namespace kiln::library {
namespace detail {

template <class T>
Val<u32> high_word(const Val<T>& number) {
  if constexpr (sizeof(T) > sizeof(u32)) {
    return cast<u32>(number >> 32);
  } else if constexpr (std::is_signed_v<T>) {
    return cast<u32>(cast<i32>(number) >> 31);
  } else {
    return 0;
  }
}

}  // namespace detail

// Each generator below returns four numbers at a time.
template <class T>
using Four = std::array<Val<T>, 4>;

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
inline Four<u32> philox(const Four<u32>& counter, const std::array<Val<u32>, 2>& key,
                        kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  constexpr u32 kRounds = 10;
  constexpr std::array kMultipliers{0xD2511F53U, 0xCD9E8D57U};
  constexpr std::array kKeySteps{0x9E3779B9U, 0xBB67AE85U};
  std::optional<Four<u32>> state = counter;
  for (u32 round = 0; round < kRounds; ++round) {
    const auto [a, b, c, d] = *state;
    state.emplace(Four<u32>{mul_hi(c, kMultipliers[1]) ^ b ^ (key[0] + (round * kKeySteps[0])), c * kMultipliers[1],
                            mul_hi(a, kMultipliers[0]) ^ d ^ (key[1] + (round * kKeySteps[1])), a * kMultipliers[0]});
  }
  return *state;
}

// Returns four random 32-bit words that depend only on `seed`, `index` and `stream`. Each of those is an integer of any
// type, traced or not. A kernel typically passes `absolute_pos()` as the index.
template <class Seed, class Index, class Stream = u32>
Four<u32> random_bits(const Seed& seed, const Index& index, const Stream& stream = 0,
                      kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  const auto low = []<class Number>(const Number& number) -> Val<u32> {
    if constexpr (std::is_integral_v<Number>) {
      return static_cast<u32>(number);
    } else {
      return cast<u32>(number);
    }
  };
  // Some devices have no 64-bit integers, so the trace uses them only if the caller passes a traced one.
  const auto high = []<class Number>(const Number& number) -> Val<u32> {
    if constexpr (std::is_integral_v<Number>) {
      return static_cast<u32>(static_cast<u64>(number) >> 32);
    } else {
      return detail::high_word(Val(number));
    }
  };
  return philox({low(index), high(index), low(stream), high(stream)}, {low(seed), high(seed)});
}

// Returns four floats that are uniform in [0, 1). Each is a multiple of 2⁻²⁴. The arguments are as for `random_bits`.
template <class Seed, class Index, class Stream = u32>
Four<f32> random_uniform(const Seed& seed, const Index& index, const Stream& stream = 0,
                         kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  const auto fraction = [](Val<u32> word) { return cast<f32>(cast<i32>(word >> 8)) * 0x1p-24F; };
  const auto [a, b, c, d] = random_bits(seed, index, stream);
  return {fraction(a), fraction(b), fraction(c), fraction(d)};
}

// Returns four normally distributed floats with mean 0 and variance 1, by the Box-Muller transform. None is further
// than 5.8 from 0. The arguments are as for `random_bits`.
template <class Seed, class Index, class Stream = u32>
Four<f32> random_normal(const Seed& seed, const Index& index, const Stream& stream = 0,
                        kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  const auto radius = [](Val<f32> uniform) { return sqrt(-2 * log(1 - uniform)); };
  const auto angle = [](Val<f32> uniform) { return (uniform - 0.5F) * (2 * std::numbers::pi_v<f32>); };
  const auto [a, b, c, d] = random_uniform(seed, index, stream);
  return {radius(a) * cos(angle(b)), radius(a) * sin(angle(b)), radius(c) * cos(angle(d)), radius(c) * sin(angle(d))};
}

}  // namespace kiln::library
