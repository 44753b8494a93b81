#include "runtime/observe/trace.hpp"

#include <kiln/support/float_mode.hpp>

#include <fmt/format.h>

#include <cstdlib>

#include "runtime/client/process.hpp"
#include "runtime/observe/log.hpp"
#include "runtime/observe/trace_text.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/os/lasting_statics.hpp"
#include "support/os/process.hpp"
#include "support/os/threads.hpp"

namespace kiln::runtime {
namespace {

// The process's timeline. The child of a fork leaves its parent's alone, and starts its own.
struct Current {
  std::mutex mutex;
  Trace* trace = nullptr;
  u32 made_at_depth = 0;
};

constinit Current current;  // NOLINT(*-avoid-non-const-global-variables)

std::filesystem::path path_for(std::string pattern) {
  const std::string process = std::to_string(support::process_id());
  if (const std::size_t at = pattern.rfind("%p"); at != std::string::npos) return pattern.replace(at, 2, process);
  std::filesystem::path path = pattern;
  return support::fork_depth() == 0 ? path : path.replace_extension(process + path.extension().string());
}

}  // namespace

Trace* Trace::of_this_process() try {
  const std::string pattern = support::environment("KILN_TRACE");
  if (pattern.empty()) return nullptr;
  const support::ForkBarrier no_fork;
  const std::scoped_lock lock(current.mutex);
  if (current.trace != nullptr && current.made_at_depth == support::fork_depth()) return current.trace;
  const std::filesystem::path path = std::filesystem::absolute(path_for(pattern));
  support::check_writable(path);
  // Exit handlers run in reverse order, so the later ones that wait for the clients' pending work run before this one.
  if (current.trace == nullptr) support::at_exit(write_at_exit);
  current.made_at_depth = support::fork_depth();
  return current.trace = new Trace(path);
} catch (const std::runtime_error& error) {
  throw Error(fmt::format("KILN_TRACE: {}", error.what()));
}

void Trace::write_at_exit() try {
  if (current.made_at_depth != support::fork_depth()) return;
  const support::DefaultFloatMode mode;
  Trace& trace = *current.trace;
  const std::scoped_lock lock(trace.mutex_);
  support::write_file(trace.path_, chrome_trace(trace.contents_));
  write_note(fmt::format("wrote the trace to {}\n{}", trace.path_.string(), summary_table(trace.contents_)));
} catch (const std::exception& error) {
  write_note(fmt::format("KILN_TRACE: {}", error.what()));
}

void Trace::add_client(u32 number, std::string device) {
  const std::scoped_lock lock(mutex_);
  if (contents_.events.size() < kMaxEvents) contents_.clients.emplace(number, std::move(device));
}

Trace::Subject* Trace::subject(Subject wanted) {
  const std::scoped_lock lock(mutex_);
  return &contents_.subjects.try_emplace({wanted.device, wanted.activity, wanted.name}, wanted).first->second;
}

void Trace::add(Event event) {
  event.thread = support::thread_id();
  const std::scoped_lock lock(mutex_);
  Totals& totals = event.activity >= Activity::compile ? event.subject->compiles : event.subject->runs;
  totals = {totals.count + 1, totals.time + event.duration, std::max(totals.longest, event.duration),
            totals.amount + event.amount};
  if (contents_.events.size() < kMaxEvents) {
    contents_.events.push_back(event);
  } else {
    ++contents_.dropped;
  }
}

}  // namespace kiln::runtime
