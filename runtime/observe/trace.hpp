#pragma once

#include <kiln/runtime/devices.hpp>

#include <chrono>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <tuple>

#include "runtime/streams/suspects.hpp"

namespace kiln::runtime {

using Clock = std::chrono::steady_clock;

// The timeline that KILN_TRACE asks for: the launches, copies, waits and compilations of all the clients in a process.
// It is kept in memory, and written to a file when the process exits.
class Trace {
 public:
  // Events past this limit are left off the timeline, but still count in their subjects' totals.
  static constexpr std::size_t kMaxEvents = 1'000'000;

  enum class Activity : u8 { launch, copy, wait, compile, load };

  struct Totals {
    u64 count = 0;
    Clock::duration time{};
    Clock::duration longest{};
    u64 amount = 0;
  };

  // A kernel, or a kind of copy, on one device.
  struct Subject {
    std::string device;
    std::string name;
    Activity activity;
    bool is_only_enqueued;  // If true, its times measure only how long the host took to enqueue the work.
    Totals runs{};
    Totals compiles{};
  };

  struct Event {
    Subject* subject;
    Clock::time_point start;
    Clock::duration duration;
    u64 amount;  // A launch's cubes, or a copy's bytes.
    StreamId stream;
    u32 client;
    Activity activity;
    u32 thread = 0;
  };

  struct Contents {
    Clock::time_point start = Clock::now();
    std::map<u32, std::string> clients;  // The device of each client, by the client's number.
    std::map<std::tuple<std::string, Activity, std::string>, Subject> subjects;
    std::deque<Event> events;
    u64 dropped = 0;
  };

  // Returns the process's timeline, which is never destroyed, or null unless KILN_TRACE is set. Throws an `Error` if
  // the file's folder cannot be written to.
  static Trace* of_this_process();

  void add_client(u32 number, std::string device);
  Subject* subject(Subject wanted);
  void add(Event event);

 private:
  explicit Trace(std::filesystem::path path) : path_(std::move(path)) {}

  static void write_at_exit();

  std::filesystem::path path_;
  std::mutex mutex_;
  Contents contents_;
};

}  // namespace kiln::runtime
