#pragma once

#include <array>
#include <cstdint>

namespace kiln::support {
namespace float_unit {

// Each class gives one floating-point unit its default mode, and later puts back the mode and the sticky exception
// flags that it found. Writing a control register stalls the processor, so one is written only if it differs.

#if defined(__x86_64__)

// SSE and AVX, which compute `float` and `double`. One register, MXCSR, holds both the mode and the flags.
class Vector {
 public:
  void enter() {
    found_ = read();
    if ((found_ & ~kFlags) != kDefault) write(kDefault);
  }

  void leave() const {
    if (read() != found_) write(found_);
  }

 private:
  static constexpr std::uint32_t kFlags = 0x3f;
  static constexpr std::uint32_t kDefault = 0x1f80;

  static std::uint32_t read() {
    std::uint32_t value = 0;
    asm volatile("stmxcsr %0" : "=m"(value) : : "memory");
    return value;
  }

  static void write(std::uint32_t value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }

  std::uint32_t found_ = kDefault;
};

// The x87, which computes `long double`. The C library also takes the rounding mode from it, as in `strtod`.
class Extended {
 public:
  void enter() {
    found_ = read();
    if (found_.control != kDefault) write({kDefault, 0});
  }

  void leave() const {
    if (read() != found_) write(found_);
  }

 private:
  static constexpr std::uint16_t kFlags = 0x80ff;
  static constexpr std::uint16_t kDefault = 0x37f;

  struct State {
    std::uint16_t control = kDefault;
    std::uint16_t flags = 0;

    bool operator==(const State&) const = default;
  };

  static State read() {
    State state;
    asm volatile("fnstcw %0\n\tfnstsw %1" : "=m"(state.control), "=a"(state.flags) : : "memory");
    state.flags &= kFlags;
    return state;
  }

  // The flags can only be set as a part of the unit's whole environment.
  static void write(State state) {
    std::array<std::uint16_t, 14> environment{};
    asm volatile("fnstenv %0" : "=m"(environment) : : "memory");
    environment[0] = state.control;
    environment[2] = static_cast<std::uint16_t>((environment[2] & ~kFlags) | state.flags);
    asm volatile("fldenv %0" : : "m"(environment) : "memory");
  }

  State found_;
};

#elif defined(__aarch64__)

// FPCR holds the mode, which is zero by default, and FPSR holds the flags.
class Vector {
 public:
  void enter() {
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(mode_), "=r"(flags_) : : "memory");
    if (mode_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
  }

  void leave() const {
    std::uint64_t mode = 0;
    std::uint64_t flags = 0;
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(mode), "=r"(flags) : : "memory");
    if (mode != mode_) asm volatile("msr fpcr, %0" : : "r"(mode_) : "memory");
    if (flags != flags_) asm volatile("msr fpsr, %0" : : "r"(flags_) : "memory");
  }

 private:
  std::uint64_t mode_ = 0;
  std::uint64_t flags_ = 0;
};

// `long double` is computed in software, which follows FPCR too.
struct Extended {
  void enter() {}
  void leave() const {}
};

#else
#error "kiln runs on x86-64 and AArch64"
#endif

template <class... Units>
class Guard : Units... {
 public:
  Guard() { (Units::enter(), ...); }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() { (Units::leave(), ...); }

  // Calls a user's callback in the mode that this guard found. What the callback does to the mode and the flags is the
  // user's own doing, and so outlasts the guard.
  template <class Callback>
  void suspended(const Callback& callback) {
    struct Resumption {
      Guard* guard;
      ~Resumption() { (guard->Units::enter(), ...); }
    };
    (Units::leave(), ...);
    const Resumption resumption{this};
    callback();
  }
};

}  // namespace float_unit

// While one lives, this thread rounds to the nearest, keeps subnormal numbers and traps nothing. Afterwards the thread
// has the mode and the sticky exception flags that it had before. A thread that is started meanwhile inherits the
// default mode.
//
// The C++ compiler does not know that arithmetic depends on the mode. It keeps calls and accesses to memory within the
// guard's scope, but it may move arithmetic on local variables out of it. `in_default_float_mode` prevents that.
using DefaultFloatMode = float_unit::Guard<float_unit::Vector, float_unit::Extended>;

// The same at half the cost, for a compiled kernel, which has no `long double`.
using KernelFloatMode = float_unit::Guard<float_unit::Vector>;

// Gives `compute(operand)` as the default mode computes it. Use it for inline arithmetic, such as a conversion.
template <class Operand, class Compute>
auto in_default_float_mode(Operand operand, const Compute& compute) {
  const DefaultFloatMode mode;
  asm volatile("" : "+m"(operand));
  auto result = compute(operand);
  asm volatile("" : "+m"(result));
  return result;
}

}  // namespace kiln::support
