#pragma once

#include <kiln/runtime/measure.hpp>

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/interpreter/work.hpp"

namespace kiln::tools {

// What a baseline finds a result by.
struct Case {
  std::string kernel;
  std::string id;  // The hash in its file's name.
  std::string file;
  std::string device;
  std::array<u32, 3> grid{};
  std::vector<std::string> scalars;  // And extents.
  u64 buffer_bytes = 0;
  bool cold = false;
};

// What a baseline has of a case.
struct SavedTime {
  std::string hardware;
  Seconds median;
  Seconds spread;
};

// A result against the same case in a baseline.
struct Comparison {
  enum class Verdict : u8 { same, faster, slower };

  Seconds before;
  double ratio;      // Of the time to that.
  double allowance;  // How much longer one may take than the other, as a share, and be the same.
  Verdict verdict;
  std::string other_hardware{};  // The baseline's, if it is not this.

  [[nodiscard]] std::string_view word() const {
    return verdict == Verdict::same ? "same" : verdict == Verdict::faster ? "faster" : "slower";
  }
};

// One recording, timed on one device.
struct BenchResult : Case {
  struct Limits {
    ir::Scalar scalar = ir::Scalar::f32;  // What most of its arithmetic is in.
    double arithmetic = 0;
    double main_memory = 0;
    double streaming = 0;  // Over as much memory as it has.
  };

  [[nodiscard]] double rate(double amount) const { return amount / std::max(time.median.count(), 1e-9); }

  // These three need the work.
  [[nodiscard]] double share_of_arithmetic() const { return rate(work->flops) / limits.arithmetic; }
  [[nodiscard]] double share_of_memory() const { return rate(work->bytes) / limits.streaming; }
  [[nodiscard]] bool is_bound_by_memory() const { return share_of_memory() >= share_of_arithmetic(); }

  std::string label{};     // The kernel's name made printable, and distinct from the others.
  std::string hardware{};  // The device's description.
  u32 plane_dim = 0;
  std::string note_on_planes{};
  bool is_reset = false;
  MeasureResult time{};
  std::optional<ir::Work> work{};
  std::string why_uncounted{};
  bool is_estimate = false;
  Limits limits{};
  std::optional<SavedTime> before{};
  std::optional<Comparison> comparison{};
};

// For a terminal. The results of one device are together.
std::string table_of(std::span<const BenchResult> results, bool has_baseline);

// A self-contained SVG.
std::string roofline_of(std::span<const BenchResult> results);

}  // namespace kiln::tools
