#pragma once

#include <memory>
#include <mutex>

namespace kiln::runtime {

// The instance of Vulkan or of WebGPU that a process goes on using once it has opened a GPU. Destroying the last
// instance unloads the drivers, and the next client would have to start them all again. Until a GPU is opened, each
// caller gets an instance of its own, so that a program which only looks for devices is left with no driver's threads.
template <class Instance>
class KeptInstance {
 public:
  // `create()` gives a new one.
  template <class Create>
  static std::shared_ptr<Instance> get_or(const Create& create) {
    const std::scoped_lock lock(state().mutex);
    return state().kept ? state().kept : create();
  }

  static void keep(const std::shared_ptr<Instance>& instance) {
    const std::scoped_lock lock(state().mutex);
    if (!state().kept) state().kept = instance;
  }

 private:
  struct State {
    std::mutex mutex;
    std::shared_ptr<Instance> kept;
  };

  static State& state() {
    static State& state = *new State;  // At exit, the drivers' own statics may be gone first.
    return state;
  }
};

}  // namespace kiln::runtime
