#include "runtime/observe/watcher.hpp"

#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "runtime/client/settings.hpp"
#include "runtime/observe/record_launch.hpp"
#include "support/environment.hpp"

namespace kiln::runtime {
namespace {

using Activity = Trace::Activity;

bool awaits_recording(const Command& command) { return command.kernel && command.kernel->notes->awaits_recording; }

}  // namespace

std::unique_ptr<Watcher> Watcher::if_asked(Device& device, u32 client) {
  std::filesystem::path folder = support::folder_from_environment("KILN_RECORD");
  Trace* trace = Trace::of_this_process();
  if (trace == nullptr && folder.empty()) return nullptr;
  // The path is made absolute now, because the program may later change its working folder.
  return std::make_unique<Watcher>(device, client, trace, folder.empty() ? folder : std::filesystem::absolute(folder));
}

Watcher::Watcher(Device& device, u32 client, Trace* trace, std::filesystem::path record_folder)
    : device_(&device),
      client_(client),
      trace_(trace),
      record_folder_(std::move(record_folder)),
      waits_(trace != nullptr && device.is_asynchronous() && support::is_set("KILN_TRACE_WAIT")),
      device_name_(device.properties().name) {
  if (trace == nullptr) return;
  if (device.properties().index != 0) device_name_ += fmt::format(":{}", device.properties().index);
  trace->add_client(client, fmt::format("{} ({})", device_name_, device.properties().description));
  errands_ = {subject("uploads", Activity::copy), subject("downloads", Activity::copy),
              subject("copies", Activity::copy), subject("clears", Activity::copy),
              subject("(graph)", Activity::launch)};
  waiting_ = subject("waits", Activity::wait);
}

Trace::Subject* Watcher::subject(std::string_view name, Activity activity) const {
  const bool is_only_enqueued = device_->is_asynchronous() && !waits_ && activity != Activity::wait;
  return trace_->subject({device_name_, std::string(name), activity, is_only_enqueued});
}

void Watcher::introduce(const DeviceKernel& kernel, std::string_view name, std::shared_ptr<const ir::Function> function,
                        bool takes_pieces) const {
  kernel.notes = std::make_shared<KernelNotes>();
  if (trace_ != nullptr) kernel.notes->subject = subject(name, Activity::launch);
  if (record_folder_.empty() || !function) return;
  kernel.notes->to_record = std::move(function);
  kernel.notes->takes_pieces = takes_pieces;
  kernel.notes->awaits_recording = true;
}

void Watcher::add_compile(const DeviceKernel& kernel, bool was_on_disk, Clock::time_point start) const {
  if (trace_ == nullptr) return;
  trace_->add({kernel.notes->subject, start, Clock::now() - start, 0, StreamId::own, client_,
               was_on_disk ? Activity::load : Activity::compile});
}

void Watcher::add_wait(StreamId stream, Clock::time_point start) const {
  if (trace_ != nullptr) trace_->add({waiting_, start, Clock::now() - start, 0, stream, client_, Activity::wait});
}

WatchedCommands::WatchedCommands(const Watcher& watcher, StreamId id, DeviceStream* stream)
    : watcher_(&watcher),
      id_(id),
      stream_(stream),
      inner_(stream != nullptr ? static_cast<Commands*>(stream) : watcher.device_) {}

template <class Action>
void WatchedCommands::trace(Trace::Subject* subject, u64 amount, const Action& action) const {
  if (subject == nullptr) {
    action();
    return;
  }
  std::optional<Seconds> on_device;
  const Clock::time_point start = Clock::now();
  if (watcher_->waits_) {
    on_device = watcher_->device_->time(action);
  } else {
    action();
  }
  const Clock::time_point end = Clock::now();
  // The device's clock gives only a duration. The event is placed so that it ends when the wait did.
  const Clock::duration duration =
      on_device ? std::min(end - start, std::chrono::duration_cast<Clock::duration>(*on_device)) : end - start;
  watcher_->trace_->add({subject, end - duration, duration, amount, id_, watcher_->client_, subject->activity});
}

void WatchedCommands::launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) {
  KernelNotes& notes = *kernel->notes;
  if (notes.awaits_recording && notes.awaits_recording.exchange(false)) {
    if (stream_ != nullptr) stream_->record()->wait();  // A borrowed stream may have work that is not kiln's.
    support::isolated(0, [&] {
      record_launch(watcher_->record_folder_, *watcher_->device_, *notes.to_record, dispatch, notes.takes_pieces);
    });
  }
  const CubeCount count = dispatch.cube_count;
  trace(notes.subject, u64{count.x} * count.y * count.z, [&] { inner_->launch(kernel, dispatch); });
}

void WatchedCommands::copy(const AnyBuffer& from, const AnyBuffer& to) {
  run(Watcher::CommandKind::copy, from.bytes(), [&] { inner_->copy(from, to); });
}

void WatchedCommands::clear(const AnyBuffer& buffer) {
  run(Watcher::CommandKind::clear, buffer.bytes(), [&] { inner_->clear(buffer); });
}

// A driver's graph is replayed as a whole, unless its commands must be timed or recorded one by one.
void WatchedCommands::replay(const std::shared_ptr<const DeviceGraph>& graph) {
  if (!watcher_->device_->is_asynchronous() || watcher_->waits_ ||
      std::ranges::any_of(graph->commands(), awaits_recording)) {
    graph->issue(*this);
  } else {
    run(Watcher::CommandKind::graph, 0, [&] { inner_->replay(graph); });
  }
}

void WatchedCommands::run(Watcher::CommandKind errand, u64 bytes, const std::function<void()>& action) const {
  trace(watcher_->errands_.at(static_cast<std::size_t>(errand)), bytes, action);
}

}  // namespace kiln::runtime
