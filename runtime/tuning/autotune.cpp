#include <kiln/runtime/autotune.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "runtime/client/destination.hpp"
#include "runtime/tuning/scratch.hpp"

namespace kiln {
namespace runtime {
namespace {

constexpr int kLeastRounds = 3;
constexpr int kMostRounds = 20;
constexpr Seconds kTimePerCandidate{0.1};
constexpr double kHopelessRatio = 2;

// The disk cache finds tuning results by this text, across releases, so its format must never change.
std::string full_key(const DeviceProperties& device, std::string_view key,
                     const std::vector<TuneCandidate>& candidates) {
  std::string text;
  const auto add = [&](std::string_view part) {
    fmt::format_to(std::back_inserter(text), "{}:{},", part.size(), part);
  };
  add(device.name);
  add(device.description);
  add(fmt::format("{} {}", device.compute_units, device.plane_dim));
  add(key);
  for (const TuneCandidate& candidate : candidates) add(candidate.name);
  return text;
}

void check_arguments(std::string_view key, const std::vector<TuneCandidate>& candidates, const TuneOptions& options) {
  const auto refuse = [&](std::string_view why) { throw Error(fmt::format("cannot tune {:?}: {}", key, why)); };
  const support::DefaultFloatMode mode;
  if (candidates.empty()) refuse("there are no candidates");
  if (options.tolerance && !(*options.tolerance >= 0)) refuse("the tolerance must be 0 or more");
  std::set<std::string_view> names;
  for (const TuneCandidate& candidate : candidates) {
    if (!candidate.launch) refuse(fmt::format("candidate {:?} has no function", candidate.name));
    if (!names.insert(candidate.name).second) refuse(fmt::format("two candidates are named {:?}", candidate.name));
  }
}

// Runs `action`, and returns its error message if it fails. A device fault is rethrown, because no later candidate
// could be judged after it. So is the use of a wrong client, which is the caller's mistake.
template <class Action>
std::optional<std::string> why_it_fails(const Action& action) try {
  action();
  return {};
} catch (const DeviceError&) {
  throw;
} catch (const WrongClient&) {
  throw;
} catch (const Error& error) {
  return error.what();
}

// Launches every candidate on a client that only compiles. Failures are ignored here, because each occurs again when
// its candidate is captured.
void launch_each(const Client& compiler, const std::vector<TuneCandidate>& candidates) {
  for (const TuneCandidate& candidate : candidates) why_it_fails([&] { call_with_client(candidate.launch, compiler); });
}

class Contest {
 public:
  Contest(const Client& client, const std::vector<TuneCandidate>& candidates)
      : client_(base_of(client)), state_(&state_of(client)) {
    why_it_fails([&] { client_.precompile([&](const Client& compiler) { launch_each(compiler, candidates); }); });
    std::vector<CapturedWork*> work;
    for (const TuneCandidate& candidate : candidates) {
      Entry& entry = entries_.emplace_back(Entry{{candidate.name}});
      attempt(entry, [&] {
        entry.work = record(client_, CommandList::Purpose::replay, candidate.launch);
        work.push_back(&entry.work);
      });
    }
    scratch_.emplace(client_, work);
  }

  void drop_the_wrong(const TuneOptions& options) {
    state_->thread_streams.join();
    scratch_->reset();
    const Scratch::Contents initial = scratch_->read();
    const Entry* reference = nullptr;
    Scratch::Contents expected;
    for (Entry& entry : entries_) {
      attempt(entry, [&] {
        run(entry);
        if (reference == nullptr) {
          reference = &entry;
          expected = scratch_->read();
        } else if (const auto difference = scratch_->compare(initial, expected, scratch_->read(), options.tolerance)) {
          throw Error(fmt::format("it disagrees with {:?}: {}", reference->trial.name, *difference));
        }
      });
    }
  }

  // The candidates run in rotation, so that a slow period of the machine affects them all. Each keeps its shortest
  // time, which is the least disturbed.
  void take_times() {
    Seconds best = Seconds::max();
    for (int round = 0; round < kMostRounds; ++round) {
      for (Entry& entry : entries_) {
        std::optional<Seconds>& least = entry.trial.time;
        if (round >= kLeastRounds && (entry.spent > kTimePerCandidate || least > kHopelessRatio * best)) continue;
        attempt(entry, [&] {
          const Seconds taken = run(entry);
          entry.spent += taken;
          least = std::min(taken, least.value_or(taken));
          best = std::min(best, taken);
        });
      }
    }
  }

  // Whether another process would drop the same candidates. That is not so if one ran out of memory.
  [[nodiscard]] bool is_repeatable() const { return is_repeatable_; }

  [[nodiscard]] TuneResult result(std::string_view key) const {
    TuneResult result;
    std::string reasons;
    for (const Entry& entry : entries_) {
      result.trials.push_back(entry.trial);
      reasons += fmt::format("\n  {:?}: {}", entry.trial.name, entry.trial.why_dropped);
    }
    const TuneResult::Trial& fastest = *std::ranges::min_element(
        result.trials, {}, [](const TuneResult::Trial& trial) { return trial.time.value_or(Seconds::max()); });
    if (!fastest.time) throw Error(fmt::format("cannot tune {:?}: every candidate failed{}", key, reasons));
    result.winner = fastest.name;
    return result;
  }

 private:
  struct Entry {
    TuneResult::Trial trial;
    CapturedWork work{};
    Seconds spent{};
    bool is_dropped = false;
  };

  template <class Action>
  void attempt(Entry& entry, const Action& action) {
    if (entry.is_dropped) return;
    const std::optional<std::string> failure = why_it_fails([&] {
      try {
        support::translating_errors(action);
      } catch (const OutOfMemory&) {
        is_repeatable_ = false;
        throw;
      }
    });
    if (failure) entry = {.trial = {entry.trial.name, std::nullopt, *failure}, .is_dropped = true};
  }

  Seconds run(const Entry& entry) const {
    Device& device = *state_->device;
    scratch_->reset();
    const Seconds taken = device.time([&] {
      for (const Command& command : entry.work.commands) command.issue(device);
    });
    for (const Reports& reports : entry.work.reports)
      reports.deliver([&](const Memory& from, std::span<std::byte> to) { device.read(from, to); },
                      [](auto /*text*/) {});
    return taken;
  }

  Client client_;
  ClientState* state_;
  std::deque<Entry> entries_;
  std::optional<Scratch> scratch_;
  bool is_repeatable_ = true;
};

std::optional<std::string> recall(ClientState& state, const std::string& key,
                                  const std::vector<TuneCandidate>& candidates) {
  if (auto known = state.winners.find(key)) return known;
  const support::DefaultFloatMode mode;  // Even joining two paths raises the flag for an inexact result.
  std::optional<std::string> stored = state.disk.load(DiskCache::Kind::tuning, key);
  if (!stored || std::ranges::find(candidates, *stored, &TuneCandidate::name) == candidates.end()) return {};
  state.winners.add(key, *stored);
  return stored;
}

// Chooses a candidate while a graph is being captured. The inputs do not exist yet, so nothing can be run or compared.
std::string first_that_compiles(const Client& recorder, const std::vector<TuneCandidate>& candidates) {
  if (Destination(recorder).recording()->only_compiles()) launch_each(recorder, candidates);
  const auto found = std::ranges::find_if(candidates, [&](const TuneCandidate& candidate) {
    return !why_it_fails([&] { record(recorder, CommandList::Purpose::replay, candidate.launch); });
  });
  return (found != candidates.end() ? *found : candidates.front()).name;
}

TuneResult choose(const Client& client, std::string_view key, const std::vector<TuneCandidate>& candidates,
                  const TuneOptions& options) {
  ClientState& state = state_of(client);
  const std::string full = full_key(client.properties(), key, candidates);
  if (auto winner = recall(state, full, candidates)) return {std::move(*winner)};
  const Destination on(client);
  if (on.recording() != nullptr) return {first_that_compiles(client, candidates)};
  // A borrowed stream may have work that is not kiln's.
  if (on.stream() != nullptr) on.await_work();
  const std::scoped_lock turn(state.winners.turn);
  if (auto winner = recall(state, full, candidates)) return {std::move(*winner)};

  Contest contest(client, candidates);
  const support::DefaultFloatMode mode;
  TuneResult result = call_driver(on.device(), [&] {
    contest.drop_the_wrong(options);
    contest.take_times();
    return contest.result(key);
  });
  state.winners.add(full, result.winner);
  if (contest.is_repeatable()) state.disk.store(DiskCache::Kind::tuning, full, result.winner);
  return result;
}

}  // namespace
}  // namespace runtime

TuneResult autotune(const Client& client, std::string_view key, const std::vector<TuneCandidate>& candidates,
                    const TuneOptions& options) {
  return support::translating_errors([&] {
    runtime::check_arguments(key, candidates, options);
    runtime::Destination(client).check_is_given();
    TuneResult result =
        runtime::Destination(client).blaming([&] { return runtime::choose(client, key, candidates, options); });
    runtime::call_with_client(std::ranges::find(candidates, result.winner, &TuneCandidate::name)->launch, client);
    return result;
  });
}

}  // namespace kiln
