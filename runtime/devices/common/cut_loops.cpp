#include "runtime/devices/common/cut_loops.hpp"

#include <kiln/ir/type.hpp>
#include <kiln/runtime/inline_vector.hpp>

#include <algorithm>
#include <atomic>

#include "runtime/streams/thread_stream.hpp"

namespace kiln::runtime {
namespace {

// A host that runs further ahead than this many watched launches waits for them.
constexpr u64 kWords = 4096;

// A kernel reports its loop by counting from the last one, which is number 1.
std::string message_for(std::string_view errors, u32 number) {
  errors.remove_suffix(1);
  for (; number > 1; --number) errors = errors.substr(0, errors.rfind('\0'));
  return std::string(errors.substr(errors.rfind('\0') + 1));
}

}  // namespace

CutLoops::Thread CutLoops::Thread::current() {
  static std::atomic<u64> threads{0};
  thread_local const u64 number = ++threads;
  return {number, is_on_a_stream()};
}

bool CutLoops::Failure::is_owed_to(Thread waiter) const {
  if (waiter.number == launcher.number) return true;
  if (waiter.is_stream && launcher.is_stream) return false;
  return std::ranges::none_of(told, [&](Thread each) { return !each.is_stream || each.number == waiter.number; });
}

void CutLoops::launch_watched(const CutLoopErrors& errors, const Dispatch& dispatch,
                              const std::function<void(const Dispatch&)>& enqueue) {
  const std::scoped_lock lock(mutex_);
  if (!words_) {
    pending_.reserve(kWords);
    // The device owns this object, so the memory gets a pointer that does not keep the device alive.
    words_ = allocate_({std::shared_ptr<void>(), device_}, kWords * sizeof(u32));
    if (!words_) throw OutOfMemory("device \"" + device_->properties().name + "\" is out of memory");
  }
  if (pending_.size() == kWords) collect();

  detail::InlineVector<Slot, 128> slots;
  detail::InlineVector<Memory, 64> buffers;
  for (const Slot& slot : dispatch.slots) slots.push_back(slot);
  for (const Memory& buffer : dispatch.buffers) buffers.push_back(buffer);
  slots.push_back({Slot::Kind::buffer, ir::kU32, 0, dispatch.buffers.size()});
  buffers.push_back({words_, pending_.size() * sizeof(u32), 1});
  Dispatch watched = dispatch;
  watched.slots = slots.span();
  watched.buffers = buffers.span();
  enqueue(watched);
  pending_.push_back({errors, Thread::current()});
}

void CutLoops::collect() {
  if (pending_.empty()) return;
  std::vector<u32> words(pending_.size());
  const Memory used{words_, 0, words.size()};
  device_->read(used, std::as_writable_bytes(std::span(words)));
  bool has_failed = false;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == 0) continue;
    has_failed = true;
    const Pending& launch = pending_[index];
    // Each launcher keeps its first failure, but those who heard of that must hear that there was another.
    const auto known = std::ranges::find(failures_, launch.launcher.number,
                                         [](const Failure& failure) { return failure.launcher.number; });
    if (known != failures_.end() && known->told.empty()) continue;
    if (known != failures_.end()) failures_.erase(known);
    failures_.push_back({message_for(*launch.errors, words[index]), launch.launcher});
  }
  pending_.clear();
  if (!has_failed) return;
  std::ranges::fill(words, 0);
  device_->write(used, std::as_bytes(std::span(words)));
}

void CutLoops::check() {
  const std::scoped_lock lock(mutex_);
  collect();
  if (failures_.empty()) return;
  const Thread waiter = Thread::current();
  const auto owed = std::ranges::find_if(failures_, [&](const Failure& each) { return each.is_owed_to(waiter); });
  if (owed == failures_.end()) return;
  const std::string message = owed->message;
  owed->told.push_back(waiter);
  if (owed->launcher.number == waiter.number) failures_.erase(owed);
  throw Error(message);
}

}  // namespace kiln::runtime
