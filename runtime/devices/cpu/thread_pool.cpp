#include "runtime/devices/cpu/thread_pool.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "support/os/threads.hpp"

namespace kiln::runtime {
namespace {

constexpr u32 kOpen = u32{1} << 31;

// Long enough to bridge the gap between launches in a loop, short enough to go unnoticed in an idle program.
constexpr std::chrono::microseconds kSpinTime{100};
constexpr int kSpinsPerClockReading = 16;

// Bounds how long the last thread works alone.
constexpr u64 kChunksPerShare = 64;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

template <class Condition>
void ThreadPool::Signal::wait(const Condition& holds) {
  if (holds()) return;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < deadline) {
    for (int spin = 0; spin < kSpinsPerClockReading; ++spin) {
      if (holds()) return;
      relax();
    }
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, holds);
  --sleepers_;
}

// A thread that is not counted yet will see the condition before it sleeps. One that is counted holds the mutex until
// it sleeps.
void ThreadPool::Signal::notify() {
  if (sleepers_ == 0) return;
  mutex_.lock();
  mutex_.unlock();
  wake_.notify_all();
}

ThreadPool::ThreadPool(u32 threads) : shares_(threads) {}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++round_;
  round_began_.notify();
  for (std::jthread& worker : workers_) worker.join();
}

template <class Action>
void ThreadPool::on_stack_of(std::size_t self, const Action& action) const {
  needs_stacks_ ? shares_[self].stack.run(action) : action();
}

void ThreadPool::run(const Work& work, u64 items, Grain grain, Needs needs) {
  const std::scoped_lock turn(turn_);
  if (needs.scratch_bytes > reserved_.scratch_bytes || needs.stack_bytes > reserved_.stack_bytes) reserve(needs);
  needs_stacks_ = needs.stack_bytes != 0;
  const u64 threads = shares_.size();
  if (threads == 1 || items <= grain.least_chunk) {
    on_stack_of(0, [&] { work.run(0, items, shares_[0].scratch.data()); });
    return;
  }
  if (workers_.empty()) start_workers();

  u64 first = 0;
  for (u64 thread = 0; thread < threads; ++thread) {
    shares_[thread].next.store(first, std::memory_order_relaxed);
    first += (items / threads) + (thread < items % threads ? 1 : 0);
    shares_[thread].end = first;
  }
  work_ = &work;
  is_even_ = grain.is_even;
  chunk_ = std::max(grain.least_chunk, items / (threads * kChunksPerShare));

  gate_.store(kOpen, std::memory_order_release);
  ++round_;
  round_began_.notify();
  on_stack_of(0, [&] { take_chunks(0); });
  gate_ -= kOpen;
  workers_left_.wait([&] { return gate_ == 0; });
}

// Pages are not touched here, so each lies near the thread that uses it.
void ThreadPool::reserve(Needs needs) try {
  needs = {std::max(needs.scratch_bytes, reserved_.scratch_bytes), std::max(needs.stack_bytes, reserved_.stack_bytes)};
  free_reserves();
  for (Share& share : shares_) {
    if (needs.scratch_bytes <= support::HostMemory::capacity())
      share.scratch = support::HostMemory(needs.scratch_bytes, false);
    if (share.scratch.data() == nullptr) {
      throw OutOfMemory(
          fmt::format("out of memory: a kernel's shared and local arrays need {} bytes for each of {} threads",
                      needs.scratch_bytes, shares_.size()));
    }
    if (needs.stack_bytes != 0) share.stack = support::Stack(needs.stack_bytes);
  }
  reserved_ = needs;
  reserved_bytes_ = shares_.size() * (needs.scratch_bytes + shares_[0].stack.bytes());
} catch (...) {
  free_reserves();
  throw;
}

void ThreadPool::free_reserves() {
  for (Share& share : shares_) {
    share.scratch = {};
    share.stack = {};
  }
  reserved_ = {};
  reserved_bytes_ = 0;
}

void ThreadPool::release_memory() {
  const std::scoped_lock turn(turn_);
  free_reserves();
}

void ThreadPool::start_workers() {
  workers_.reserve(shares_.size() - 1);
  for (std::size_t self = 1; self < shares_.size(); ++self) {
    try {
      workers_.push_back(support::start_thread([this, self] { serve(self); }));
    } catch (const std::exception&) {
      return;  // The process may have no more threads. Those that it has take the others' shares.
    }
    support::name_thread(workers_.back(), "kiln-worker");
  }
}

void ThreadPool::serve(std::size_t self) {
  u64 seen = 0;
  while (true) {
    round_began_.wait([&] { return round_ != seen; });
    seen = round_;
    if (stopping_) return;
    if (!try_to_join()) continue;
    on_stack_of(self, [&] { take_chunks(self); });
    if (--gate_ == 0) workers_left_.notify();
  }
}

bool ThreadPool::try_to_join() {
  u32 gate = gate_.load(std::memory_order_relaxed);
  while ((gate & kOpen) != 0) {
    if (gate_.compare_exchange_weak(gate, gate + 1)) return true;
  }
  return false;
}

void ThreadPool::take_chunks(std::size_t self) {
  const Work& work = *work_;
  const u64 chunk = chunk_;
  const bool is_even = is_even_;
  void* scratch = shares_[self].scratch.data();
  for (std::size_t step = 0; step < shares_.size(); ++step) {
    Share& share = shares_[(self + step) % shares_.size()];
    // Reading first leaves the cache line of a finished share where it is.
    for (u64 next = 0; (next = share.next.load(std::memory_order_relaxed)) < share.end;) {
      const u64 size = step == 0 && is_even ? std::max(chunk, (share.end - next) / 2) : chunk;
      const u64 first = share.next.fetch_add(size, std::memory_order_relaxed);
      if (first < share.end) work.run(first, std::min(first + size, share.end), scratch);
    }
  }
}

}  // namespace kiln::runtime
