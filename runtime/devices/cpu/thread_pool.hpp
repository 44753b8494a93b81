#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/support/stack.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "support/os/host_memory.hpp"

namespace kiln::runtime {

// Spreads a run of items over the calling thread and persistent workers.
//
// Each thread has a contiguous share, so that neighbouring items meet in one cache, launch after launch. It takes that
// in chunks, and then takes chunks from the others' shares. The caller waits only for workers that have joined in: one
// that is slow to wake costs nothing.
class ThreadPool {
 public:
  class Work {
   public:
    virtual void run(u64 first, u64 end, void* scratch) const noexcept = 0;

   protected:
    Work() = default;
    Work(const Work&) = default;
    Work& operator=(const Work&) = default;
    ~Work() = default;
  };

  // What each thread must have for some work.
  struct Needs {
    u64 scratch_bytes = 0;
    u64 stack_bytes = 0;  // 0 if the work can run on any thread's own stack.
  };

  // How some work may be cut up.
  struct Grain {
    u64 least_chunk = 1;
    bool is_even = false;  // All items take about as long, so a thread may take half of its share's rest at a time.
  };

  // `threads` counts the caller. The workers start when there is first work for them.
  explicit ThreadPool(u32 threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Runs each of [0, items) once, and returns when all have run. There are from 1 to 2^63 items. Calls from several
  // threads take turns.
  void run(const Work& work, u64 items, Grain grain, Needs needs);

  // The threads keep their scratch and stacks from one run to the next, until they are released.
  [[nodiscard]] u64 reserved_bytes() const { return reserved_bytes_; }
  void release_memory();

 private:
  static constexpr std::size_t kCacheLine = 64;

  struct alignas(kCacheLine) Share {
    std::atomic<u64> next{0};
    u64 end = 0;
    support::HostMemory scratch;
    support::Stack stack;
  };

  // Lets threads wait for a condition on sequentially consistent atomics: first by spinning, then asleep.
  class Signal {
   public:
    template <class Condition>
    void wait(const Condition& holds);
    void notify();

   private:
    std::atomic<u32> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable wake_;
  };

  void reserve(Needs needs);
  void free_reserves();
  void start_workers();
  void serve(std::size_t self);
  bool try_to_join();
  void take_chunks(std::size_t self);

  template <class Action>
  void on_stack_of(std::size_t self, const Action& action) const;

  std::mutex turn_;
  std::vector<Share> shares_;  // The caller's is the first.
  std::vector<std::jthread> workers_;
  Needs reserved_;
  std::atomic<u64> reserved_bytes_{0};

  // What a worker reads to join in shares one cache line.
  alignas(kCacheLine) std::atomic<u64> round_{0};
  std::atomic<u32> gate_{0};  // `kOpen`, plus the number of workers that have joined in.
  std::atomic<bool> stopping_{false};
  const Work* work_ = nullptr;
  u64 chunk_ = 1;
  bool is_even_ = false;
  bool needs_stacks_ = false;

  alignas(kCacheLine) Signal round_began_;
  Signal workers_left_;
};

}  // namespace kiln::runtime
