#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace kiln::support {

// Refers to a function object that takes and gives nothing. Unlike `std::function`, it never allocates.
class Callback {
 public:
  template <class Action>
  Callback(const Action& action)  // NOLINT(*-explicit-constructor)
      : action_(&action), call_([](const void* erased) { (*static_cast<const Action*>(erased))(); }) {}

  void operator()() const { call_(action_); }

 private:
  const void* action_;
  void (*call_)(const void*);
};

inline constexpr std::size_t kOnAnyLargeStack = SIZE_MAX;

// A call stack of kiln's own, with a guard page. Code that runs on it stays on the calling thread, and so keeps its
// thread-local variables. Exceptions, debuggers and profilers all unwind from it into the caller's stack.
class Stack {
 public:
  Stack() = default;
  // Throws `OutOfMemory`. A page takes no memory until it is touched.
  explicit Stack(std::size_t bytes);
  Stack(Stack&& other) noexcept { *this = std::move(other); }
  Stack& operator=(Stack&& other) noexcept {
    std::swap(bottom_, other.bottom_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Stack();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // For one thread at a time.
  void run(Callback action) const;

  // Runs `action` on a stack that is deep enough to trace or compile a kernel with this many operations, whatever the
  // calling thread's own is. Within another such call it usually stays on the same stack.
  //
  // With `kOnAnyLargeStack` for the operations, it also stays on the thread's own stack if that has room. Calls into a
  // driver ask for that: Intel's OpenCL runtime lets a waiting thread share in a kernel's work only on its own stack.
  static void run_on_large(std::size_t operations, Callback action);

 private:
  std::byte* bottom_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace kiln::support
