#include "runtime/observe/trace_text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "support/quantities.hpp"

namespace kiln::runtime {
namespace {

using Activity = Trace::Activity;
using Subject = Trace::Subject;

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string_view name_of(Activity activity) {
  constexpr std::array kNames{"launch", "copy", "wait", "compile", "load"};
  return kNames.at(static_cast<std::size_t>(activity));
}

// Formats a time exactly, because rounding could make neighbouring events overlap.
std::string microseconds(Clock::duration time) {
  const auto nanoseconds = std::chrono::nanoseconds(time).count();
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

std::vector<const Subject*> longest_first(const Trace::Contents& trace) {
  std::vector<const Subject*> used;
  for (const auto& [key, subject] : trace.subjects) {
    if (subject.runs.count + subject.compiles.count != 0) used.push_back(&subject);
  }
  std::ranges::sort(used, std::greater{}, [](const Subject* subject) { return subject->runs.time; });
  return used;
}

// Writes the JSON directly as text, because a million events are too many to build as a tree first.
class ChromeTrace {
 public:
  explicit ChromeTrace(const Trace::Contents& trace) : trace_(&trace) {}

  std::string write() && {
    text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
    for (const auto& [client, device] : trace_->clients) add_name("process_name", client, 0, device);
    for (const Trace::Event& event : trace_->events) add_event(event);
    fmt::format_to(std::back_inserter(text_), "\n],\"droppedEvents\":{},\"summary\":[", trace_->dropped);
    for (const Subject* subject : longest_first(*trace_)) add_summary(*subject);
    text_ += "\n]}\n";
    return std::move(text_);
  }

 private:
  auto next_item() { return std::back_inserter(text_ += text_.back() == '[' ? "\n" : ",\n"); }

  void add_name(std::string_view of, u32 client, std::size_t track, const std::string& name) {
    fmt::format_to(next_item(), R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", of, client, track,
                   json_string(name));
  }

  // The events of one track must nest, which those of one thread do.
  std::size_t track_of(const Trace::Event& event) {
    const bool compiles = event.activity >= Activity::compile;
    // A track whose number is a process's would be taken for its main thread.
    const std::size_t next = trace_->clients.rbegin()->first + 1 + tracks_.size();
    const auto [track, is_new] = tracks_.try_emplace({event.client, compiles, event.stream, event.thread}, next);
    if (is_new) {
      const std::string work = compiles ? "compiles"
                               : event.stream == StreamId::own
                                   ? "client"
                                   : fmt::format("stream {}", static_cast<u64>(event.stream));
      add_name("thread_name", event.client, next, fmt::format("{} (thread {})", work, event.thread));
    }
    return track->second;
  }

  const std::string& quoted_name(const Subject& subject) {
    std::string& name = names_[&subject];
    if (name.empty()) name = json_string(subject.name);
    return name;
  }

  void add_event(const Trace::Event& event) {
    const std::size_t track = track_of(event);
    const bool is_enqueue = event.subject->is_only_enqueued && event.activity < Activity::wait;
    auto out =
        fmt::format_to(next_item(), R"({{"ph":"X","name":{},"cat":"{}{}","pid":{},"tid":{},"ts":{},"dur":{})",
                       quoted_name(*event.subject), name_of(event.activity), is_enqueue ? ",enqueue" : "", event.client,
                       track, microseconds(event.start - trace_->start), microseconds(event.duration));
    if (event.amount != 0)
      fmt::format_to(out, R"(,"args":{{"{}":{}}})", event.activity == Activity::copy ? "bytes" : "cubes", event.amount);
    text_ += '}';
  }

  void add_summary(const Subject& subject) {
    fmt::format_to(next_item(),
                   R"({{"name":{},"device":{},"kind":"{}","only_enqueued":{},"count":{},"total_us":{},"longest_us":{},)"
                   R"("bytes":{},"compiles":{},"compile_us":{}}})",
                   quoted_name(subject), json_string(subject.device), name_of(subject.activity),
                   subject.is_only_enqueued, subject.runs.count, microseconds(subject.runs.time),
                   microseconds(subject.runs.longest), subject.activity == Activity::copy ? subject.runs.amount : 0,
                   subject.compiles.count, microseconds(subject.compiles.time));
  }

  const Trace::Contents* trace_;
  std::string text_;
  std::map<std::tuple<u32, bool, StreamId, u32>, std::size_t> tracks_;
  std::unordered_map<const Subject*, std::string> names_;
};

std::string label_of(const Subject& subject) {
  if (subject.activity == Activity::launch) return fmt::format("{:?}", subject.name);
  if (subject.activity == Activity::wait) return subject.name;
  return fmt::format("{} of {}", subject.name, support::amount_text(static_cast<double>(subject.runs.amount), "B"));
}

}  // namespace

std::string chrome_trace(const Trace::Contents& trace) { return ChromeTrace(trace).write(); }

std::string summary_table(const Trace::Contents& trace) {
  constexpr std::string_view kRow = "{:>9}{:1} {:>9} {:>9} {:>9} {:>8} {:>9}  {:<9} {}";
  std::string text = fmt::format(kRow, "total", "", "count", "mean", "longest", "compiles", "in", "device", "what");
  bool has_enqueues = false;
  for (const Subject* subject : longest_first(trace)) {
    const Trace::Totals& runs = subject->runs;
    const Trace::Totals& compiles = subject->compiles;
    has_enqueues |= subject->is_only_enqueued;
    text += '\n' + fmt::format(kRow, support::duration_text(runs.time), subject->is_only_enqueued ? "*" : "",
                               runs.count, support::duration_text(runs.time / std::max<u64>(runs.count, 1)),
                               support::duration_text(runs.longest),
                               compiles.count == 0 ? "" : std::to_string(compiles.count),
                               compiles.count == 0 ? "" : support::duration_text(compiles.time), subject->device,
                               label_of(*subject));
  }
  if (has_enqueues) text += "\n* The host's time to enqueue it. KILN_TRACE_WAIT=1 gives the device's time instead.";
  if (trace.dropped != 0) {
    text += fmt::format("\nThe trace holds the first {} events. This table also counts the {} after them.",
                        trace.events.size(), trace.dropped);
  }
  return text;
}

}  // namespace kiln::runtime
