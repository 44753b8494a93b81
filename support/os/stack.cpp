#include <kiln/support/error_boundary.hpp>
#include <kiln/support/stack.hpp>

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

// Calls `function(argument)` with the stack pointer at `top`. The frame pointer leads back to the caller's stack, and
// the unwind table says so. `swapcontext` cannot pass an exception on, and makes three system calls.
extern "C" void kiln_call_on_stack(const void* argument, void (*function)(const void*), void* top);

asm(R"(
  .pushsection .text
  .p2align 4
  .globl kiln_call_on_stack
  .hidden kiln_call_on_stack
  .type kiln_call_on_stack, %function
kiln_call_on_stack:
  .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
)"
#elif defined(__aarch64__)
    R"(
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
)"
#endif
    R"(
  .cfi_endproc
  .size kiln_call_on_stack, . - kiln_call_on_stack
  .popsection
)");

// AddressSanitizer must be told of each switch, and ThreadSanitizer of each stack that passes to another thread, even
// if only the host program is built with them. Otherwise these are null. NOLINTBEGIN(*-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t bytes);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, std::size_t* bytes);
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(*-identifier-naming)

namespace kiln::support {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{64} << 10;  // A multiple of any page size.

// As much as a main thread usually has. Regions that nest to the limit take 300 KiB of it. A few of LLVM's passes
// recurse along chains of operations, so a very large kernel gets more.
constexpr std::size_t kLargeBytes = std::size_t{8} << 20;
constexpr std::size_t kBytesPerOperation = 256;

// NOLINTBEGIN(*-avoid-non-const-global-variables)
// The bottoms of large stacks that nobody is using. There is no lock, so `fork` cannot leave one held.
constinit std::array<std::atomic<std::byte*>, 8> spare_stacks{};
constinit thread_local const Stack* current_stack = nullptr;
// NOLINTEND(*-avoid-non-const-global-variables)

// Whether the caller is on its thread's own stack, and has this much room left there.
bool has_room_on_own_stack(std::size_t needed) {
  thread_local const std::span<std::byte> stack = [] {
    void* bottom = nullptr;
    std::size_t bytes = 0;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &bottom, &bytes);
      pthread_attr_destroy(&attributes);
    }
    return std::span(static_cast<std::byte*>(bottom), bytes);
  }();
  const std::uintptr_t room =
      std::bit_cast<std::uintptr_t>(__builtin_frame_address(0)) - std::bit_cast<std::uintptr_t>(stack.data());
  return room >= needed && room < stack.size();
}

// One visit to a stack.
struct Visit {
  static void start(const void* erased) {
    const Visit& visit = *static_cast<const Visit*>(erased);
    visit.arrive(nullptr);
    try {
      visit.action();
    } catch (...) {
      visit.failure = std::current_exception();
      if (!visit.failure) throw;  // The thread is being cancelled.
    }
    depart(nullptr, visit.other_bottom, visit.other_bytes);
  }

  static void depart(void** saved, const void* bottom, std::size_t bytes) {
    if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, bottom, bytes);
  }

  void arrive(void* saved) const {
    if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, &other_bottom, &other_bytes);
  }

  Callback action;
  // A sanitizer cleans up only the stack on which an exception is thrown, so it is thrown again on the caller's.
  mutable std::exception_ptr failure{};
  mutable const void* other_bottom = nullptr;
  mutable std::size_t other_bytes = 0;
};

}  // namespace

Stack::Stack(std::size_t bytes) : bytes_((bytes + kGuardBytes - 1) / kGuardBytes * kGuardBytes) {
  void* start = mmap(nullptr, kGuardBytes + bytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED)
    throw OutOfMemory(fmt::format("the host is out of memory: there is no room for a stack of {} KiB", bytes_ >> 10));
  mprotect(start, kGuardBytes, PROT_NONE);
  bottom_ = static_cast<std::byte*>(start) + kGuardBytes;
  madvise(bottom_, bytes_, MADV_NOHUGEPAGE);  // Or the first call would clear 2 MiB.
}

Stack::~Stack() {
  if (bottom_ != nullptr) munmap(bottom_ - kGuardBytes, kGuardBytes + bytes_);
}

void Stack::run(Callback action) const {
  const Visit visit{action};
  const Stack* const outer = std::exchange(current_stack, this);
  void* saved = nullptr;
  Visit::depart(&saved, bottom_, bytes_);
  kiln_call_on_stack(&visit, Visit::start, bottom_ + bytes_);
  visit.arrive(saved);
  current_stack = outer;
  if (visit.failure) std::rethrow_exception(visit.failure);
}

void Stack::run_on_large(std::size_t operations, Callback action) {
  const bool takes_any = operations == kOnAnyLargeStack;
  const std::size_t needed = (kLargeBytes / 2) + (takes_any ? 0 : operations * kBytesPerOperation);
  if (takes_any && has_room_on_own_stack(needed)) {
    action();
    return;
  }
  if (current_stack != nullptr) {
    const std::size_t room = std::bit_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                             std::bit_cast<std::uintptr_t>(current_stack->bottom_);
    if (room >= needed && room < current_stack->bytes_) {
      action();
      return;
    }
  }
  if (needed > kLargeBytes) {
    Stack(needed + (kLargeBytes / 2)).run(action);
    return;
  }

  struct Lease {
    ~Lease() {
      if (stack.bottom_ != nullptr && __tsan_release != nullptr) __tsan_release(stack.bottom_);
      for (std::atomic<std::byte*>& spare : spare_stacks) {
        std::byte* none = nullptr;
        if (!spare.compare_exchange_strong(none, stack.bottom_)) continue;
        stack.bottom_ = nullptr;
        return;
      }
    }
    Stack stack;
  } lease;
  lease.stack.bytes_ = kLargeBytes;
  for (std::atomic<std::byte*>& spare : spare_stacks) {
    if (lease.stack.bottom_ == nullptr && spare != nullptr) lease.stack.bottom_ = spare.exchange(nullptr);
  }
  if (lease.stack.bottom_ == nullptr) lease.stack = Stack(kLargeBytes);
  if (__tsan_acquire != nullptr) __tsan_acquire(lease.stack.bottom_);
  lease.stack.run(action);
}

}  // namespace kiln::support
